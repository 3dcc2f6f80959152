"""Reading a report's HTML."""

import html
import re


def table_after(heading, page):
    """The rows of the first table below the heading, each with its cells by column."""
    table = page.split(f"{heading}</h", 1)[1].split("</table>")[0]
    columns, *rows = (
        [html.unescape(cell) for cell in re.findall(r"<t[hd]>(.*?)</t[hd]>", row)]
        for row in re.findall(r"<tr>.*", table)
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]


def figures(page):
    """The headline figures of a report on one case."""
    pairs = re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", page)
    return {html.unescape(name): html.unescape(value) for name, value in pairs}
