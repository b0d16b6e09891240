import ctypes
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
from datetime import timedelta

import pytest

from benchmarks.crashes import torment
from tests.store.helpers import benchhouse, contents, land, land_all, result_file, whole
from warehouse.checking import check
from warehouse.errors import StoreError
from warehouse.store.database import Database
from warehouse.store.delta.log import Snapshot
from warehouse.store.locations import storage
from warehouse.store.upkeep.cleanup import clean_up
from warehouse.store.upkeep.compaction import compact
from warehouse.store.upkeep.removal import forget

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def landing(home):
    land(home, "c")


def forgetting(home):
    forget(Database(home), ["a"])


def compacting(home):
    snapshot = Snapshot(home)
    compact(snapshot)
    clean_up(snapshot, timedelta(0))


OUTCOMES = {landing: whole(*"abc"), forgetting: whole("b"), compacting: whole(*"ab")}


def in_child(target, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warehouse.checking", "pytest", "filelock"])
    process = context.Process(target=target, args=arguments)
    process.start()
    process.join(60)
    return process.exitcode


def killed_at(step, work, home):
    """Dies at its nth sync of the log or of a manifest, or deletion of a file."""
    steps = itertools.count()

    def deadly(function, counts):
        def call(self, path):
            if counts(path) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            function(self, path)

        return call

    folder = storage.FolderStorage
    folder.sync = deadly(folder.sync, lambda path: path.startswith(("_", "tbl=runs")))
    folder.delete = deadly(folder.delete, lambda path: path.startswith("tbl=runs"))
    work(home)


def with_room_for(size, work, home):
    """The kernel refuses to let any file grow past the size, as a full disk would."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        work(home)
    except StoreError as error:
        os._exit(2 if "disk has room" in str(error) else 3)


@pytest.fixture
def copies(home, tmp_path):
    land_all(home, "ab")
    return (shutil.copytree(home, tmp_path / str(number)) for number in itertools.count())


@pytest.mark.parametrize("work", OUTCOMES)
@pytest.mark.slow
def test_a_kill_at_each_step_leaves_the_state_before_or_after(copies, work):
    # Compacting repeats its steps for each table, and a stride that is prime to their number meets them all.
    for step, home in zip(itertools.count(0, 5 if work is compacting else 1), copies):
        code = in_child(killed_at, step, work, home)
        assert contents(home) in (whole(*"ab"), OUTCOMES[work])
        assert check(home) == []
        if code != -signal.SIGKILL:
            break
    assert (code, contents(home)) == (0, OUTCOMES[work])
    assert step > 3


@pytest.mark.parametrize(("work", "size"), [(landing, 0), (landing, 2000), (compacting, 2000), (forgetting, 1000)])
def test_a_full_disk_is_a_clear_error_and_changes_nothing(copies, work, size):
    home = next(copies)
    before = set(home.rglob("*.parquet"))
    assert in_child(with_room_for, size, work, home) == 2
    assert contents(home) == whole(*"ab")
    assert set(home.rglob("*.parquet")) == before
    work(home)
    assert contents(home) == OUTCOMES[work]


def obey_permissions():
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)


def test_a_read_only_home_answers_queries_and_refuses_writes(home):
    land_all(home, ["aaaa", "bbbb"])
    folders = [home, *(path for path in home.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    try:
        assert benchhouse("sql", "SELECT count(*) FROM runs", preexec_fn=obey_permissions).stdout.split()[-1] == "2"
        assert benchhouse("check", preexec_fn=obey_permissions).returncode == 0
        for command in (["ingest", result_file("r.json")], ["forget", "aaaa"], ["compact"]):
            refused = benchhouse(*command, preexec_fn=obey_permissions)
            assert (refused.returncode, "permissions" in refused.stderr) == (2, True), refused.stderr
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert contents(home) == whole("aaaa", "bbbb")


def test_eight_writers_and_a_compactor_under_random_kills(home):
    outcome = torment(str(home), kills=12, seed=1, pause_s=0.2)
    assert outcome["landed"] >= 3
    faults = ("lost", "doubled", "partial", "back after forget", "failed processes", "damage")
    assert {fault: outcome[fault] for fault in faults} == dict.fromkeys(faults, 0)
