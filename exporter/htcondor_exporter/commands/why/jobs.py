"""One job, or all of one user's."""

import argparse

from htcondor_exporter.commands.why.reading import matching_deadline, read_ads
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.matching.explanation import Explanation, explain_job, explain_not_idle
from htcondor_exporter.matching.selection import Selection
from htcondor_exporter.matching.user_explanation import explain_user


def why_job(job: str, schedd_name: str | None, arguments: argparse.Namespace, config: Config) -> Explanation:
    ads = read_ads(arguments, config, Selection(job=job), schedd_name)
    holders = [schedd for schedd in ads.schedds if schedd.has_jobs]
    if len(holders) > 1:
        names = brief([schedd.name for schedd in holders], 80)
        raise InputError(f"{names} each have a job {job}; choose with --schedd")
    if not holders:
        asked = brief([schedd.name for schedd in ads.schedds], 80) or "any schedd"
        raise InputError(f"the job {job} is not in the queue of {asked}; if it has ended, try condor_history")
    [schedd] = holders
    if schedd.not_idle:
        return explain_not_idle(ads, schedd, schedd.not_idle[0])
    return explain_job(ads, schedd, schedd.groups[0], config, matching_deadline())


def why_user(user: str, arguments: argparse.Namespace, config: Config) -> Explanation:
    ads = read_ads(arguments, config, Selection(user=user), arguments.schedd)
    return explain_user(ads, user, config, matching_deadline())
