"""Instruction and cycle counts on emulated Cortex-M cores."""
