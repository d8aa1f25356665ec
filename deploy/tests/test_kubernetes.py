"""The manifests, under the real controllers, with their commands run on the real gdbfuzz."""

import shutil
import tempfile
import unittest
from contextlib import ExitStack
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from cluster import Cluster, wait_for

MANIFESTS = Path(__file__).parent.parent / "kubernetes"
ONE_ITERATION_EACH = ["-o", "partition", "--iterations", "4"]


def scheduled_at(job: str) -> datetime:
    return datetime.fromtimestamp(int(job.rpartition("-")[2]) * 60, timezone.utc)


class Nights(unittest.TestCase):
    cluster: Cluster
    nights: Path

    @classmethod
    def setUpClass(cls) -> None:
        cleanup = ExitStack()
        cls.addClassCleanup(cleanup.close)
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        cls.nights = folder / "work/logs/nights"
        cls.nights.parent.mkdir(parents=True)
        cls.cluster = Cluster(folder, cleanup)
        cls.cluster.start()

    def apply(self, database: str) -> None:
        copy = shutil.copytree(MANIFESTS, self.cluster.folder / "manifests", dirs_exist_ok=True)
        settings = copy / "kustomization.yaml"
        settings.write_text(settings.read_text().replace("=falkordb", f"={database}"))
        self.cluster.kubectl("apply", "--server-side", "--validate=strict", "-k", str(copy))
        # If it fell due now, its Job would take the name of one that a test makes.
        self.cluster.patch("cronjob/merge", spec={"suspend": True})

    def schedule(self, cron_job: str) -> str:
        """Has the controller make the Job that was last due, and returns its name."""
        self.cluster.patch(f"cronjob/{cron_job}", spec={"startingDeadlineSeconds": None})
        before = datetime.now(timezone.utc) - timedelta(days=2)
        self.cluster.patch(f"cronjob/{cron_job}", status={"lastScheduleTime": before.isoformat()})
        active = wait_for(
            f"a Job of {cron_job}",
            lambda: self.cluster.get("cronjob", cron_job)["status"].get("active"),
        )
        return str(active[0]["name"])

    def by_hand(self, cron_job: str, ending: object) -> str:
        job = f"{cron_job}-{ending}"
        self.cluster.kubectl("create", "job", job, f"--from=cronjob/{cron_job}")
        return job

    def merge(self, ending: object, status: int) -> str:
        job = self.by_hand("merge", ending)
        (pod,) = self.cluster.pending(job, 1)
        self.assertEqual(pod.run(), status, pod.output)
        self.assertEqual("succeeded" in self.cluster.ended(job), status == 0)
        self.assertEqual(len(self.cluster.pods(job)), 1, "a verdict is not retried")
        return pod.output

    def test_restricted_pods_are_admitted_and_no_others(self) -> None:
        self.apply("model")
        files = ["pods", "--selector=app.kubernetes.io/component=files"]
        wait_for("the files pod", lambda: self.cluster.get(*files)["items"])
        with self.assertRaisesRegex(RuntimeError, 'forbidden: violates PodSecurity "restricted'):
            self.cluster.kubectl("run", "plain", "--image=gdbfuzz")

    def test_a_night_passes_once_every_shard_has_run(self) -> None:
        self.apply("model")
        job = self.schedule("shards")
        night = scheduled_at(job).date()
        folder = self.nights / str(night)
        learned = self.nights / str(night - timedelta(days=1)) / "shard-1/steering/earlier.json"
        learned.parent.mkdir(parents=True)
        learned.touch()
        first, evicted, killed, last = self.cluster.pending(job, 4)
        evicted.start("-o", "partition")
        wait_for("an iteration", lambda: list(folder.glob("shard-2/iterations/*.json")))
        self.assertEqual(evicted.finish(evicted=True), 143, evicted.output)
        killed.report(137)
        for pod in first, last:
            self.assertEqual(pod.run(*ONE_ITERATION_EACH), 0, pod.output)

        # The merge that is due next morning, on the other side of midnight.
        hour = int(self.cluster.get("cronjob", "merge")["spec"]["schedule"].split()[1])
        morning = scheduled_at(job).replace(hour=hour) + timedelta(days=1)
        gaps = self.merge(int(morning.timestamp()) // 60, 3)
        self.assertRegex(gaps, "Shard 2/4 .* was stopped before its end")
        self.assertRegex(gaps, "Shard 3/4 .* is missing")

        for pod in self.cluster.pending(job, 2):
            self.assertEqual(pod.run(*ONE_ITERATION_EACH), 0, pod.output)
        self.assertEqual(self.cluster.ended(job)["completedIndexes"], "0-3")
        self.merge(night, 0)
        for number in 1, 2, 3, 4:
            logged = f"shard-{number}/iterations/*-seed{night:%Y%m%d}-*{number}.passed.json"
            self.assertTrue(list(folder.glob(logged)), logged)
        for name in (
            "merged/report.html",
            "junit.xml",
            "summary.md",
            "shard-1/steering/earlier.json",
        ):
            self.assertTrue((folder / name).is_file(), name)

    def test_a_finding_is_not_retried_and_fails_the_merge(self) -> None:
        self.apply("grafeo")
        job = self.by_hand("shards", "2020-02-29")
        for pod in self.cluster.pending(job, 4):
            self.assertEqual(pod.run("--fail-fast"), 1, pod.output)
        self.assertEqual(self.cluster.ended(job)["failedIndexes"], "0-3")
        self.assertEqual(len(self.cluster.pods(job)), 4)
        self.merge("2020-02-29", 1)

    def test_a_night_without_shards_fails_and_old_nights_go(self) -> None:
        self.apply("model")
        for day in range(1, 21):
            (self.nights / str(date(2019, 1, day))).mkdir(parents=True)
        (self.nights / "notes").mkdir()
        newest = sorted(self.nights.glob("2*"))[-14:]
        self.assertIn("every shard is missing", self.merge("2019-02-01", 3))
        self.assertEqual(sorted(self.nights.iterdir()), [*newest, self.nights / "notes"])
