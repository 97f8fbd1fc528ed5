"""A servo as the bus sees it: bytes that instructions read and write. Models add their rules."""

from prehend_host.emulator.packets import Instruction

FAILED, BAD_INSTRUCTION, BAD_CRC, OUT_OF_RANGE, TOO_SHORT, BEYOND_LIMIT, NO_ACCESS = range(1, 8)
PROTOCOL_1_BAD_CHECKSUM, PROTOCOL_1_BAD_INSTRUCTION = 0x10, 0x40


class ControlTable:
    def __init__(self, servo_id: int, baud: int = 1_000_000) -> None:
        self.id, self.baud = servo_id, baud
        self.memory = bytearray(256)
        self.return_delay_s = 0.0
        self.status_return_level = 2
        self.alarm = 0
        """Bits that every reply's error byte carries."""
        self._staged: tuple[int, bytes] | None = None

    def listens(self, now: float) -> bool:
        return True

    def hear_packet(self, now: float) -> None:
        """An intact packet that is addressed to this servo, or to all."""

    def read(self, address: int, size: int) -> tuple[int, bytes]:
        """An error number, and the data if that is 0."""
        if address + size > len(self.memory):
            return NO_ACCESS, b""
        return 0, bytes(self.memory[address : address + size])

    def write(self, address: int, data: bytes) -> int:
        if address + len(data) > len(self.memory):
            return NO_ACCESS
        self.memory[address : address + len(data)] = data
        return 0

    def stage(self, address: int, data: bytes) -> int:
        self._staged = address, data
        return 0

    def act(self) -> int:
        staged, self._staged = self._staged, None
        return self.write(*staged) if staged else BAD_INSTRUCTION

    def maintain(self, instruction: Instruction, params: bytes, now: float) -> int:
        """Factory Reset, Reboot, Clear or Backup."""
        return 0
