"""Output that hangs or trickles: the shadow writes it into a named pipe, which is read slowly or never."""

import os
import threading
import time

from tests.live.daemons import give_to_nobody

ALL_THROUGH_THE_QUEUE = {"BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER": 0, "TRANSFER_IO_REPORT_INTERVAL": 1}

_MEBIBYTE = 2**20


def new_pipe(path):
    os.mkfifo(path)
    return give_to_nobody(path)  # the shadow sets its mode, and fails the transfer if it may not


def into_a_pipe(pipe, mebibytes):
    """The submit commands of a job whose output goes there."""
    return {
        "executable": "/usr/bin/truncate",
        "arguments": f"--size {mebibytes}M out",
        "should_transfer_files": "YES",
        "transfer_output_files": "out",
        "transfer_output_remaps": f'"out={pipe}"',
        "skip_filechecks": "true",
    }


def read_slowly(pipe):
    """About a mebibyte a second, from one writer after another, until the sandbox ends."""

    def read():
        descriptor = os.open(pipe, os.O_RDWR)  # as a writer too, so that it stays open between two transfers
        while data := os.read(descriptor, _MEBIBYTE // 16):
            time.sleep(len(data) / _MEBIBYTE)

    threading.Thread(target=read, daemon=True).start()
