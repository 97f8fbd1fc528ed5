"""The emulated bus against the maker's worked packets, and under the SDK's own calls."""

import json
import os
import select
import threading
import time
import tty

import dynamixel_sdk as sdk
import pytest

from prehend.board import load_board
from prehend_host.emulator.control_table import ControlTable
from prehend_host.emulator.dynamixel_bus import DynamixelBus
from prehend_host.emulator.packets import take_request
from prehend_host.emulator.xl330 import Xl330
from prehend_host.sim.limb import Limb
from support.real_data import DATA, needs_data

POSITION = 132
# Request: the replies that it draws, and the bytes by servo and address that it leaves or needs.
WRITES = {
    (2, "write"): (["ack_id1"], {(1, 116): "00 02 00 00"}),
    (2, "sync_write"): ([], {(1, 116): "96 00 00 00", (2, 116): "AA 00 00 00"}),
    (2, "bulk_write"): ([], {(1, 32): "A0 00", (2, 31): "50"}),
    (2, "reg_write"): (["ack_id1"], {(1, 104): "00 00 00 00"}),
    (2, "action"): (["ack_id1"], {(1, 104): "C8 00 00 00"}),
    **{
        (2, n): (["ack_id1"], {}) for n in ("factory_reset", "reboot", "clear", "backup", "restore")
    },
    (1, "checksum_example"): (["ack_id1"], {(1, 12): "64 AA"}),
    (1, "write_broadcast"): ([], {(0, 3): "01", (2, 3): "01"}),
    (1, "reg_write"): (["ack_id1"], {(1, 30): "00 00"}),
    (1, "action_broadcast"): ([], {(1, 30): "F4 01"}),
    (1, "factory_reset"): (["ack_id0"], {}),
    (1, "sync_write"): ([], {(0, 30): "10 00 50 01", (1, 30): "20 02 60 03"}),
}
IDENTITY = {(n, 0): "06 04 00 00 00 00 26" for n in (1, 2)}
READS = {
    (2, "ping"): (["ping_reply_id1"], IDENTITY),
    (2, "ping_broadcast"): (["ping_reply_id1", "ping_reply_id2"], IDENTITY),
    (2, "read"): (["read_reply_id1"], {(1, POSITION): "A6"}),
    (2, "sync_read"): (
        ["read_reply_id1", "sync_read_reply_id2"],
        {(1, POSITION): "A6", (2, POSITION): "1F 08"},
    ),
    (2, "fast_sync_read"): (
        ["fast_sync_read_reply"],
        {(3, POSITION): "A6", (7, POSITION): "1F 08", (4, POSITION): "FF 03"},
    ),
    (2, "bulk_read"): (
        ["bulk_read_reply_id1", "bulk_read_reply_id2"],
        {(1, 144): "77", (2, 146): "24"},
    ),
    (2, "fast_bulk_read"): (
        ["fast_bulk_read_reply"],
        {(3, POSITION): "A6", (7, 124): "A5 01", (4, 146): "1F"},
    ),
    (1, "ping"): (["ack_id1"], {(1, 0): "00"}),
    (1, "read"): (["read_reply"], {(1, 43): "20"}),
    (1, "bulk_read"): (
        ["bulk_read_reply_id1", "bulk_read_reply_id2"],
        {(1, 30): "00 80", (2, 36): "00 80"},
    ),
}


def exchange(bus, request):
    bus.receive(request, 0, 1_000_000)
    return bus.take_due(1)


@needs_data
def test_it_agrees_with_every_worked_packet_of_the_manual():
    listed = json.loads((DATA / "dynamixel" / "packets.json").read_text())
    packets = {(p["protocol"], p["name"]): bytes.fromhex(p["hex"]) for p in listed}
    unused = set(packets)

    def check(bus, name, replies):
        keys = [(bus.protocol, name) for name in (name, *replies)]
        assert exchange(bus, packets[keys[0]]) == b"".join(packets[key] for key in keys[1:]), name
        unused.difference_update(keys)

    for (protocol, name), (replies, contents) in READS.items():
        servos = {n: ControlTable(n) for n, _ in contents}
        for (n, address), data in contents.items():
            servos[n].write(address, bytes.fromhex(data))
        check(DynamixelBus(servos.values(), protocol), name, replies)
    buses = {protocol: DynamixelBus(map(ControlTable, range(3)), protocol) for protocol in (1, 2)}
    for (protocol, name), (replies, contents) in WRITES.items():
        check(buses[protocol], name, replies)
        for (n, address), data in contents.items():
            assert buses[protocol].servos[n].memory[address:].startswith(bytes.fromhex(data)), name
    buses[1].servos[1].alarm = 0x24
    check(buses[1], "ping", ["error_reply"])
    assert not unused


def test_a_stuffed_request_is_understood_after_noise():
    pending = bytearray.fromhex("00 FF FF FF FD 00 01 0A 00 03 74 00 FF FF FD FD FF 23 E5")
    request = take_request(2, pending)
    assert request.intact
    assert int.from_bytes(request.params[2:], "little", signed=True) == -131073


def test_a_reply_takes_its_wire_time_return_delay_and_usb_latency():
    servo = ControlTable(1)
    servo.return_delay_s = 0.0005
    bus = DynamixelBus([servo])
    bus.receive(bytes.fromhex("FF FF FD 00 01 03 00 01 19 4E"), 0, 1_000_000)
    assert bus.next_due == pytest.approx((10 + 14) * 1e-5 + 0.0005 + 0.001)


def test_a_gap_drops_a_request_and_a_bad_crc_is_error_3():
    bus, ping = DynamixelBus([ControlTable(1)]), bytes.fromhex("FF FF FD 00 01 03 00 01 19 4E")
    bus.receive(ping[:5], 0, 1_000_000)
    bus.receive(ping[5:], 0.002, 1_000_000)
    assert bus.take_due(1) == b""
    assert exchange(bus, ping[:-1] + b"\0")[8] == 3


class PatientPort(sdk.PortHandler):
    def setPacketTimeout(self, packet_length):
        self.setPacketTimeoutMillis(5000)


@pytest.fixture
def sdk_on_a_pty():
    servo = Xl330(Limb(load_board("handi")).state, 2, 1, 1_000_000)
    bus, (master, slave), done = DynamixelBus([servo]), os.openpty(), threading.Event()
    tty.setraw(slave)

    def serve():
        while not done.is_set():
            if select.select([master], [], [], 0.001)[0]:
                bus.receive(os.read(master, 4096), time.monotonic(), 1_000_000)
            os.write(master, bus.take_due(time.monotonic()))

    server, port = threading.Thread(target=serve), PatientPort(os.ttyname(slave))
    server.start()
    assert port.openPort()
    yield port, sdk.PacketHandler(2.0), servo
    done.set()
    server.join()
    port.closePort()


def test_the_xl330s_rules_as_the_unmodified_sdk_meets_them(sdk_on_a_pty):
    port, packets, servo = sdk_on_a_pty

    def write(address, size, value):
        result, error = packets.writeTxRx(port, 1, address, size, value.to_bytes(size, "little"))
        assert result == sdk.COMM_SUCCESS
        return error

    assert packets.ping(port, 1) == (1200, 0, 0)
    assert packets.read4ByteTxRx(port, 1, POSITION) == (2048, 0, 0)
    assert [write(POSITION, 4, 0), write(116, 2, 0), write(64, 1, 2), write(116, 4, 5000)] == [
        7,
        5,
        4,
        6,
    ]
    assert [write(112, 4, 50), write(102, 2, 100), write(11, 1, 5)] == [0, 0, 0]
    assert (servo["profile_velocity"], servo["goal_current"]) == (0, 1750)
    assert [write(116, 4, 5000), write(64, 1, 1), write(11, 1, 3), write(98, 1, 1)] == [0, 0, 7, 0]
    servo.advance(time.monotonic() + 1)
    assert packets.read1ByteTxRx(port, 1, 98)[0] == 0xFF
    assert [write(116, 4, 0), write(98, 1, 0), write(116, 4, 0)] == [4, 0, 0]
