"""APScheduler, made to keep its intervals when the wall clock is stepped."""

from datetime import UTC, datetime
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.schedulers.background import BackgroundScheduler


class _JobStore(MemoryJobStore):  # type: ignore[misc]
    """The scheduler sleeps on the monotonic clock, but compares wall times when it wakes."""

    def get_due_jobs(self, now: datetime) -> Any:
        for job in self.get_all_jobs():
            # A step back would leave the job waiting; a step ahead, listing every run it missed.
            if abs(job.next_run_time - now) > job.trigger.interval:
                job.next_run_time = now
                self.update_job(job)
        return super().get_due_jobs(now)


def interval_scheduler() -> Any:
    """Make a scheduler for interval jobs, which all run on one thread."""
    return BackgroundScheduler(
        jobstores={"default": _JobStore()},
        executors={"default": ThreadPoolExecutor(1)},
        job_defaults={"coalesce": True, "misfire_grace_time": None},
        timezone=UTC,
    )
