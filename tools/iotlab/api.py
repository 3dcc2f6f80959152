"""The REST API, through iotlabcli. This adds time-outs, checked answers and plain errors."""

import asyncio
import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError

import requests
from iotlabcli import auth, experiment, helpers, node, profile, rest
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ..model.errors import SphinxnetError
from .hardware import Hardware
from .order import Order
from .waiting import Patience, in_thread

T = TypeVar("T")
TRIES = 3
_LOG_IN = "run `iotlab-auth -u LOGIN`"


class Unavailable(SphinxnetError):
    """There was no clear answer, so the request may or may not have been carried out."""


class Node(BaseModel):
    model_config = ConfigDict(frozen=True)

    network_address: str = Field(pattern=r"^[\w-]+-\d+\.[\w.-]+$")
    """Such as m3-7.grenoble.iot-lab.info."""
    archi: str
    site: str
    state: str = ""
    mobile: bool = False

    @property
    def name(self) -> str:
        return self.network_address.partition(".")[0]

    @property
    def number(self) -> int:
        return int(self.name.rpartition("-")[2])

    @property
    def front_end(self) -> str:
        return self.network_address.partition(".")[2]


class Experiment(BaseModel):
    id: int
    name: str | None = None
    state: str = ""
    submitted_duration: int | None = None
    effective_duration: int | None = None


class _Site(BaseModel):
    site: str


class _Outcome(BaseModel):
    """Comes with status 200 however many nodes failed, and either key may be absent."""

    done: list[str] = Field([], alias="0")
    failed: list[str] = Field([], alias="1")


class _Client(rest.Api):  # type: ignore[misc]
    """iotlabcli's own requests have no time-out."""

    def __init__(self, user: str, password: str, timeout_s: float) -> None:
        super().__init__(user, password)
        self._timeout_s = timeout_s

    def _request(self, url: str, method: str, **arguments: Any) -> requests.Response:
        return requests.request(method, url, timeout=self._timeout_s, **arguments)


class Api:
    def __init__(self, patience: Patience) -> None:
        self.user, password = _credentials()
        self._client = functools.partial(_Client, self.user, password)
        self._patience = patience

    async def check_login(self) -> None:
        await self._ask("check the login", object, lambda api: api.method("user"))

    async def sites(self) -> list[str]:
        found = await self._ask("list the sites", list[_Site], lambda a: a.method("sites")["items"])
        return sorted(item.site for item in found)

    async def nodes_at(self, site: str, archi: str) -> list[Node]:
        return await self._ask(
            "list the nodes", list[Node], lambda api: api.get_nodes(site=site, archi=archi)["items"]
        )

    async def submit(self, name: str, order: Order, firmware: Path) -> int:
        # By alias, as the scheduler then picks nodes that are near each other.
        nodes = experiment.AliasNodes(order.needed + order.spares, order.site, order.hardware.archi)
        resources = [experiment.exp_resources(nodes, str(firmware))]
        submitted = await self._call(
            "book the nodes",
            Experiment,
            lambda api: experiment.submit_experiment(api, name, order.minutes, resources),
        )
        return submitted.id

    async def active(self) -> list[Experiment]:
        states = ",".join(helpers.ACTIVE_STATES)
        return await self._ask(
            "list your experiments", list[Experiment], lambda a: a.get_experiments(states)["items"]
        )

    async def experiment(self, number: int) -> Experiment:
        return await self._ask(
            f"show experiment {number}", Experiment, lambda api: api.get_experiment_info(number)
        )

    async def nodes_of(self, number: int) -> list[Node]:
        return await self._ask(
            f"list the nodes of experiment {number}",
            list[Node],
            lambda api: api.get_experiment_info(number, "nodes")["items"],
        )

    async def undeployed(self, number: int, nodes: Sequence[Node]) -> list[Node]:
        outcome = await self._ask(
            f"show the deployment of experiment {number}",
            _Outcome,
            lambda api: api.get_experiment_info(number, "deployment"),
        )
        return [each for each in nodes if each.network_address in outcome.failed]

    async def command(
        self, command: str, number: int, nodes: Sequence[Node], option: str | None = None
    ) -> list[Node]:
        """Flash, reset, switch or monitor nodes. Returns those for which that did not work."""
        if not nodes:
            return []  # to the API, an empty list means every node
        addresses = [each.network_address for each in nodes]
        outcome = await self._call(
            f"{command} the nodes",
            _Outcome,
            lambda api: node.node_command(api, command, number, addresses, option),
            self._patience.nodes_s,
        )
        return [each for each in nodes if each.network_address not in outcome.done]

    async def stop(self, number: int) -> None:
        await self._ask(
            f"stop experiment {number}", object, lambda api: api.stop_experiment(number)
        )

    async def add_profile(
        self, name: str, hardware: Hardware, conversion_us: int, average: int
    ) -> None:
        kind = {"m3": profile.ProfileM3, "custom": profile.ProfileCustom}[hardware.profile_kind]
        wanted = kind(name, "dc")
        wanted.set_consumption(conversion_us, average, power=True, voltage=True, current=True)
        await self._call("add a consumption profile", object, lambda api: api.add_profile(wanted))

    async def delete_profile(self, name: str) -> None:
        await self._call(f"delete the profile {name}", object, lambda api: api.del_profile(name))

    async def _ask(self, what: str, shape: type[T], request: Callable[[Any], Any]) -> T:
        """For a request that may be repeated."""
        for _ in range(TRIES - 1):
            try:
                return await self._call(what, shape, request)
            except Unavailable:
                await asyncio.sleep(self._patience.pause_s)
        return await self._call(what, shape, request)

    async def _call(
        self, what: str, shape: type[T], request: Callable[[Any], Any], timeout_s: float = 0
    ) -> T:
        timeout_s = timeout_s or self._patience.api_s
        failure = f"IoT-LAB could not {what}"
        try:
            async with asyncio.timeout(timeout_s):
                answer = await in_thread(lambda: request(self._client(timeout_s)))
            return TypeAdapter(shape).validate_python(answer)
        except HTTPError as error:
            if error.code == 401:
                raise SphinxnetError(
                    f"IoT-LAB refuses the password of {self.user}: {_LOG_IN}"
                ) from None
            kind = Unavailable if error.code >= 500 else SphinxnetError
            text = " ".join(error.reason.split())[:300]
            raise kind(f"{failure}: HTTP {error.code}, {text!r}") from None
        except (TimeoutError, requests.Timeout):
            raise Unavailable(f"{failure}: no answer within {timeout_s:g} s") from None
        except (requests.JSONDecodeError, ValidationError, KeyError, TypeError):
            raise Unavailable(f"{failure}: its answer is not in the documented form") from None
        except requests.RequestException as error:
            raise Unavailable(
                f"{failure}: the connection to {rest.Api.url} failed ({_root(error)})"
            ) from None


def _credentials() -> tuple[str, str]:
    damaged = SphinxnetError(f"{auth.RC_FILE} is not as iotlab-auth writes it: {_LOG_IN}")
    try:
        user, password = auth.get_user_credentials()
    except OSError as error:
        raise SphinxnetError(f"cannot read {auth.RC_FILE}: {error.strerror}") from None
    except ValueError:
        raise damaged from None
    if user is None:
        raise SphinxnetError(f"there are no IoT-LAB credentials in {auth.RC_FILE}: {_LOG_IN}")
    # requests sends both in Latin-1, and would show the character that is not
    if not re.fullmatch(r"[\w.-]+", user, re.ASCII) or not re.fullmatch(r"[ -\xff]+", password):
        raise damaged
    return user, password


def _root(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
