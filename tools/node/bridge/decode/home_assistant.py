"""Home Assistant's MQTT discovery: each zone is a device, and each of its names an entity."""

import hashlib
import json

from ..spool.store import Publication, Series

PREFIX = "homeassistant"
UNITS = {
    "Cel": ("°C", "temperature"),
    "K": ("K", "temperature"),
    "%RH": ("%", "humidity"),
    "Pa": ("Pa", "pressure"),
    "hPa": ("hPa", "pressure"),
    "lx": ("lx", "illuminance"),
    "V": ("V", "voltage"),
    "A": ("A", "current"),
    "W": ("W", "power"),
    "Hz": ("Hz", "frequency"),
    "m": ("m", "distance"),
    "m/s": ("m/s", "speed"),
    "m2": ("m²", None),
    "m3": ("m³", None),
    "ug/m3": ("μg/m³", None),
    "count": ("", None),
    "/": ("", None),
}
"""By SenML's unit: Home Assistant's, and the device class. Other units stay as they are."""

# Home Assistant runs these as code, so nothing that a sender has written goes into them.
_TEXTS = "{{ value_json['values'] | unique | join(', ') | truncate(250) }}"
_STATES = {
    "number": "{{ value_json.mean }}",
    "boolean": "{{ 'ON' if true in value_json['values'] else 'OFF' }}",
    "text": _TEXTS,
    "data": _TEXTS,
}
_ATTRIBUTES = "{{ dict(value_json.items() | rejectattr('0', 'eq', 'values')) | tojson }}"


def announcement(root: str, state_topic: str, series: Series) -> Publication:
    """`root` is the URL's topic, which tells two networks at one broker apart."""
    config: dict[str, object] = {
        "name": series.name,
        "unique_id": _id(root, series.zone, series.name),
        "device": {"identifiers": [_id(root, series.zone)], "name": series.zone},
        "origin": {"name": "sphinxnet"},
        "state_topic": state_topic,
        "value_template": _STATES[series.kind],
        "json_attributes_topic": state_topic,
        "json_attributes_template": _ATTRIBUTES,
    }
    if series.kind == "boolean":
        config["force_update"] = True  # a button may say only true, and each press is news
    elif series.kind == "number":
        unit, device_class = UNITS.get(series.unit, (series.unit, None))
        config["state_class"] = "measurement"
        if unit:
            config["unit_of_measurement"] = unit
        if device_class:
            config["device_class"] = device_class
    return withdrawal(root, series)._replace(data=json.dumps(config).encode())


def withdrawal(root: str, series: Series) -> Publication:
    topic = f"{PREFIX}/{component(series)}/{_id(root, series.zone, series.name)}/config"
    return Publication(topic, b"", series.seen, retain=True)


def component(series: Series) -> str:
    return "binary_sensor" if series.kind == "boolean" else "sensor"


def _id(*names: str) -> str:
    """Discovery allows fewer characters than SenML does."""
    return "sphinxnet_" + hashlib.sha256(json.dumps(names).encode()).hexdigest()[:20]
