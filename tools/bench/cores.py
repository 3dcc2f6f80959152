"""The Cortex-M cores, and what their instructions cost.

The costs follow the instruction timing tables of ARM's technical reference manuals. They assume
memory without wait states, which flash.py adds, and on the Cortex-M0+ the one-cycle multiplier.
Where a manual gives a range, the choice is noted below.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from capstone import CsInsn, arm_const
from unicorn import arm_const as unicorn_arm

MODEL = (
    "ARM's timing tables, and a model of each board's flash. A taken branch adds 1 cycle on the "
    "M0+ and 2 on the M3 and M4. A load or store takes 2, or on the M3 and M4 1 after another"
)


def _ids(names: str) -> frozenset[int]:
    return frozenset(getattr(arm_const, f"ARM_INS_{name}") for name in names.split())


def _costs(cycles: int, names: str) -> dict[int, int]:
    return dict.fromkeys(_ids(names), cycles)


_LOADS = _ids("LDR LDRB LDRH LDRSB LDRSH LDREX LDREXB LDREXH")
_STORES = _ids("STR STRB STRH STREX STREXB STREXH")
_STACK_LISTS = _ids("PUSH POP VPUSH VPOP")
_BASED_LISTS = _ids("LDM LDMDB STM STMDB VLDMIA VLDMDB VSTMIA VSTMDB")

_THUMB1_COSTS = dict.fromkeys(_LOADS | _STORES, 2)
_THUMB2_COSTS = {
    **_THUMB1_COSTS,
    **_costs(2, "VLDR VSTR TBB TBH"),
    **_costs(3, "LDRD STRD"),
    **_costs(12, "UDIV SDIV"),  # 2 to 12
}


@dataclass(frozen=True, eq=False)
class Core:
    """A core, under the name that gcc's -mcpu gives it."""

    name: str
    architectures: tuple[int, ...]
    """The values of Tag_CPU_arch that an image for it has."""
    unicorn_model: int
    costs: Mapping[int, int]
    """Cycles by Capstone's instruction id, where that is not 1."""
    refill_cycles: int
    """What a taken branch adds. The M3 and M4 take 1 to 3, by the target's width and alignment."""
    pop_pc_cycles: int = 0
    """What a POP that returns adds besides."""
    overlaps_transfers: bool = False
    """Whether neighbouring loads and stores of single registers share a cycle."""

    def cycles(self, block: Sequence[CsInsn], *, branches: bool) -> int:
        """What a run of straight-line code costs, with the refill if it ends in a taken branch."""
        total = sum(map(self._cycles, block))
        if self.overlaps_transfers:
            total -= sum(_overlap(first, second) for first, second in pairwise(block))
        if branches:
            total += self.refill_cycles
            if block[-1].id == arm_const.ARM_INS_POP:
                total += self.pop_pc_cycles
        return total

    def _cycles(self, instruction: CsInsn) -> int:
        if instruction.id in _STACK_LISTS:
            return 1 + len(instruction.operands)
        if instruction.id in _BASED_LISTS:
            return len(instruction.operands)  # the first operand is the base register
        return self.costs.get(instruction.id, 1)


def _overlap(first: CsInsn, second: CsInsn) -> bool:
    if not {first.id, second.id} <= _LOADS | _STORES:
        return False
    if first.id in _STORES:
        return not _address_registers(first)[1]  # nothing overlaps a store with a register offset
    return first.operands[0].reg not in _address_registers(second)


def _address_registers(transfer: CsInsn) -> tuple[int, int]:
    """The base and the index, which is 0 if there is none."""
    address = next(op.mem for op in transfer.operands if op.type == arm_const.ARM_OP_MEM)
    return address.base, address.index


CORTEX_M0PLUS = Core(
    "cortex-m0plus",
    (11, 12),
    unicorn_arm.UC_CPU_ARM_CORTEX_M0,
    {**_THUMB1_COSTS, **_costs(2, "BL"), **_costs(3, "MRS MSR DMB DSB ISB")},
    refill_cycles=1,
    pop_pc_cycles=1,
)
CORTEX_M3 = Core(
    "cortex-m3",
    (10,),
    unicorn_arm.UC_CPU_ARM_CORTEX_M3,
    {
        **_THUMB2_COSTS,
        **_costs(2, "MLA MLS"),
        **_costs(5, "UMULL SMULL"),  # 3 to 5, by the size of the operands
        **_costs(7, "UMLAL SMLAL"),  # 4 to 7
    },
    refill_cycles=2,
    overlaps_transfers=True,
)
CORTEX_M4 = Core(
    "cortex-m4",
    (13,),
    unicorn_arm.UC_CPU_ARM_CORTEX_M4,
    _THUMB2_COSTS,
    refill_cycles=2,
    overlaps_transfers=True,
)

CORES = (CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4)
