"""The real spidev extension under our driver, with its ioctls answered by the emulated ADC."""

import json
import os
import shutil
import subprocess
import sys

import pytest

SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/spi/spidev.h>

int (*answer)(unsigned long request, void *argument);

int ioctl(int fd, unsigned long request, void *argument) {
    if (answer && _IOC_TYPE(request) == SPI_IOC_MAGIC) return answer(request, argument);
    return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
}
"""

KERNEL = """
import ctypes, json, struct, sys
import spidev
from prehend.board import load_board
from prehend.runtime.sampler import open_adc
from prehend_host.emulator.adcs import Mcp3x08, Pins

shim, device, chip_name, bits = sys.argv[1:]
chip = Mcp3x08(int(bits), 3.3, lambda now: Pins([0.825, 2.475, 0, 0, 0, 0, 0, 0]))
MESSAGE, MODE, BITS, SPEED, READS = 0, 1, 3, 4, 1 << 31
settings = {MODE: b"\\x02", BITS: b"\\x08", SPEED: struct.pack("=I", 125_000_000)}

@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p)
def answer(request, argument):
    number, size = request & 0xFF, request >> 16 & 0x3FFF
    if number == MESSAGE:
        tx, rx, length, speed_hz = struct.unpack_from("=QQII", ctypes.string_at(argument, size))
        reply = chip.transfer(ctypes.string_at(tx, length), settings[MODE][0], speed_hz, 0)
        ctypes.memmove(rx, reply, length)
        return length
    if request & READS:
        ctypes.memmove(argument, settings[number], size)
    else:
        settings[number] = ctypes.string_at(argument, size)
    return 0

hook = ctypes.c_void_p.in_dll(ctypes.CDLL(shim), "answer")
hook.value = ctypes.cast(answer, ctypes.c_void_p).value
adc = open_adc(load_board("handi", [f"adc.device={device}", f"adc.chip={chip_name}"]))
print(json.dumps([spidev.__file__, [adc.read().counts for _ in range(20)]]))
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")
@pytest.mark.parametrize(("chip", "bits"), [("mcp3008", 10), ("mcp3208", 12)])
def test_a_quarter_and_three_quarters_of_the_reference(tmp_path, chip, bits):
    shim, device = tmp_path / "shim.so", tmp_path / "spidev0.0"
    device.touch()
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", shim, "-ldl"]
    subprocess.run(compiler, input=SHIM, text=True, check=True)
    command = [sys.executable, "-c", KERNEL, shim, device, chip, str(bits)]
    output = subprocess.check_output(command, env=os.environ | {"LD_PRELOAD": str(shim)})
    library, counts = json.loads(output)
    assert library.endswith(".so")
    assert counts == [[2**bits // 4, 3 * 2**bits // 4]] * 20
