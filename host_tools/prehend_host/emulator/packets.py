"""Dynamixel framing, Protocols 1.0 and 2.0, from the servo's side."""

from enum import IntEnum
from typing import NamedTuple

BROADCAST = 0xFE
_HEADER_2, _HEADER_1 = b"\xff\xff\xfd\x00", b"\xff\xff"
_MARK, _STUFFED_MARK = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_STATUS = 0x55


class Instruction(IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    REG_WRITE = 0x04
    ACTION = 0x05
    FACTORY_RESET = 0x06
    REBOOT = 0x08
    CLEAR = 0x10
    BACKUP = 0x20
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83
    FAST_SYNC_READ = 0x8A
    BULK_READ = 0x92
    BULK_WRITE = 0x93
    FAST_BULK_READ = 0x9A


class Request(NamedTuple):
    id: int
    instruction: int
    params: bytes
    intact: bool
    wire_bytes: int


class Status(NamedTuple):
    id: int
    error: int
    data: bytes = b""


def _crc_of_byte(byte: int) -> int:
    crc = byte << 8
    for _ in range(8):
        crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc16(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ _CRC_TABLE[crc >> 8 ^ byte]
    return crc.to_bytes(2, "little")


def _checksum(data: bytes) -> bytes:
    return bytes([~sum(data) & 0xFF])


def take_request(protocol: int, pending: bytearray) -> Request | None:
    """Remove the first whole request from `pending`, with any noise before it."""
    header, length_bytes = (_HEADER_2, 2) if protocol == 2 else (_HEADER_1, 1)
    while (start := pending.find(header)) >= 0:
        del pending[:start]
        body = len(header) + 1 + length_bytes
        if len(pending) < body:
            return None
        length = int.from_bytes(pending[body - length_bytes : body], "little")
        if length <= length_bytes or pending[len(header)] == 0xFF:
            del pending[0]
            continue
        if len(pending) < body + length:
            return None
        packet = bytes(pending[: body + length])
        del pending[: len(packet)]
        content, check = packet[body:-length_bytes], packet[-length_bytes:]
        if protocol == 2:
            intact, content = check == crc16(packet[:-2]), content.replace(_STUFFED_MARK, _MARK)
        else:
            intact = check == _checksum(packet[2:-1])
        return Request(packet[len(header)], content[0], content[1:], intact, len(packet))
    return None


def status_packet(protocol: int, status: Status) -> bytes:
    if protocol == 1:
        body = bytes([status.id, len(status.data) + 2, status.error]) + status.data
        return _HEADER_1 + body + _checksum(body)
    body = (bytes([_STATUS, status.error]) + status.data).replace(_MARK, _STUFFED_MARK)
    packet = _HEADER_2 + bytes([status.id]) + (len(body) + 2).to_bytes(2, "little") + body
    return packet + crc16(packet)


def fast_status_packet(statuses: list[Status], promised_bytes: int) -> bytes:
    """One frame that each servo adds to in turn, with a running CRC and no stuffing."""
    packet = _HEADER_2 + bytes([BROADCAST]) + (promised_bytes + 1).to_bytes(2, "little")
    packet += bytes([_STATUS])
    for status in statuses:
        packet += bytes([status.error, status.id]) + status.data
        packet += crc16(packet)
    return packet
