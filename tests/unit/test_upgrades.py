"""Compares today's template with each release's, for the changes that CloudFormation cannot make in place.

ministack makes them all in place, so the upgrade rehearsal does not notice them.
"""

from functools import cache

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from tests.support import releases, template
from tests.support.template import properties

# What docs/operating/upgrading.md has the owner of a stack that release 1.0 made prepare for. Neither holds data.
NAMES_OF_1_0 = {"ProducerPolicy.Description", "ReconcileFunctionTick.Name"}
DELETED_ALARMS = {"HasStartedAlarm", "OldestDueAgePage"}


@cache
def released(release):
    return template.translate(releases.template_of(release))


def create_only(resource, keeps_names=False):
    """Return the resource's type and the properties whose change can replace it, by AWS's schema."""
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", resource["Type"]).schema
    found = {"Type": resource["Type"]}
    for pointer in schema.get("createOnlyProperties", []) + schema.get("conditionalCreateOnlyProperties", []):
        path, value = pointer.removeprefix("/properties/"), resource.get("Properties", {})
        for name in path.split("/"):
            value = (value or {}).get(name)
        match value:
            case {"Fn::If": ["KeepsFirstReleaseNames", if_true, if_false]}:  # a condition of release 1.2
                value = if_true if keeps_names else if_false
        found[path] = value
    return found


def replaced(release, keeps_names):
    """Return what an upgrade would delete or replace. A layer's version is left out, since new code is a new one."""
    now, found = template.translated()["Resources"], set()
    for name, resource in released(release)["Resources"].items():
        if resource["Type"] != "AWS::Lambda::LayerVersion" and name not in DELETED_ALARMS:
            old, new = create_only(resource, keeps_names), create_only(now[name]) if name in now else {}
            found |= {f"{name}.{path}" for path in old if old[path] != new.get(path)}
    return found


@pytest.mark.parametrize("release", [each for each in releases.COMMITS if each != "1.0"])
def test_upgrade_replaces_nothing(release):
    assert replaced(release, keeps_names=False) == set()


@pytest.mark.parametrize("release", ["1.0", "1.2"])
def test_stack_with_the_names_of_1_0_has_only_its_producer_policy_and_its_schedule_replaced(release):
    assert replaced(release, keeps_names=True) == NAMES_OF_1_0


@pytest.mark.parametrize("release", releases.COMMITS)
def test_policies_allow_the_routes_that_they_did(release):
    for name, resource in released(release)["Resources"].items():
        if resource["Type"] == "AWS::IAM::ManagedPolicy":
            [old], [new] = (each["PolicyDocument"]["Statement"] for each in (resource["Properties"], properties(name)))
            assert [route for route in old["Resource"] if route not in new["Resource"]] == []


def test_no_alarm_takes_the_name_of_a_deleted_one():
    """CloudFormation deletes last, and composite and metric alarms share their names."""
    taken = released("1.2")["Resources"]["OldestDueAgePage"]["Properties"]["AlarmName"]
    assert taken not in [
        each["Properties"].get("AlarmName") for each in template.of_type("AWS::CloudWatch::Alarm").values()
    ]


def test_output_names_the_schedule():
    assert properties("ReconcileFunctionTick")["Name"] == template.source()["Outputs"]["ScheduleName"]["Value"]


@pytest.mark.parametrize("release", releases.COMMITS)
def test_upgrade_adds_or_removes_at_most_one_index_of_a_table_and_edits_none(release):
    for name, resource in released(release)["Resources"].items():
        if resource["Type"] == "AWS::DynamoDB::Table":
            old, new = (
                {index["IndexName"]: index for index in each.get("GlobalSecondaryIndexes", [])}
                for each in (resource["Properties"], properties(name))
            )
            assert len(old.keys() ^ new.keys()) <= 1
            for added in new.keys() - old.keys():  # a rollback leaves it behind
                assert f'{{"Delete": {{"IndexName": "{added}"}}}}' in (template.ROOT / "CHANGELOG.md").read_text()
            assert all(old[index] == new[index] for index in old.keys() & new.keys())
