"""Dumps of machines that look well, and do not do their work."""

from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def case(check, tmp_path):
    def run(name, *flags, edit=lambda text: text):
        for file in ("status.txt", "queue.txt"):
            (tmp_path / file).write_text(edit((CASES / name / file).read_text()))
        return check("--from", "status.txt", "queue.txt", *flags)

    return run


def test_one_users_jobs_that_use_no_cpu_are_a_note(case):
    done = case("jobs-use-no-cpu")
    assert done.code == 0
    assert "No CPU is used on wn4.example.org by 4 jobs of one user" in done.out
    assert "at most 12s of CPU each" in done.out
    assert "user1" not in done.out


def test_a_dump_without_the_jobs_cpu_time_accuses_no_machine(case):
    assert "No CPU" not in case("jobs-use-no-cpu", edit=lambda text: text.replace("RemoteUserCpu", "Other")).out


def test_a_universe_that_is_offline_is_the_machines_fault(case):
    done = case("universe-offline")
    assert done.code == 1
    assert "vm1.example.org has turned the VM universe offline: libvirt does not answer" in done.out
    assert "5 refused_by_machines: The machines that fit have turned the VM universe offline" in done.out


def test_a_job_that_would_not_fit_anyway_is_not_told_of_the_universe(case):
    done = case("universe-offline", edit=lambda text: text.replace("RequestCpus = 1", "RequestCpus = 64"))
    assert "5 no_machine" in done.out


def test_a_tiny_disk_is_a_warning(case):
    done = case("scratch-nearly-full")
    assert done.code == 1
    assert "HTCondorMachineUnused: wn4.example.org gets no work" in done.out
    assert "it has 39 MB of disk, where similar machines have 400 GB" in done.out


@pytest.mark.parametrize(("kibibytes", "code"), [(20 * 2**20, 1), (20 * 2**20 + 1, 0)])
def test_a_disk_is_tiny_at_a_twentieth_of_the_usual(case, kibibytes, code):
    def edit(text):
        return text.replace("= 40000\n", f"= {kibibytes}\n").replace("RequestDisk = 1048576", "RequestDisk = 50000000")

    assert case("scratch-nearly-full", edit=edit).code == code


def test_a_small_machine_that_lately_ran_a_job_is_in_use(case):
    def edit(text):
        return text.replace("TotalDisk = 40000\n", "TotalDisk = 40000\nRecentJobStarts = 1\n")

    assert case("scratch-nearly-full", edit=edit).code == 0
