"""Compares today's template with each release's, for the changes that CloudFormation cannot make in place.

ministack makes them all in place, so the upgrade rehearsal does not notice them.
"""

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from tests.support import template

RELEASES = sorted(path.stem for path in (template.ROOT / "tests/releases").glob("*.json"))
# The parameters that docs/operating/upgrading.md has the owner of each release set.
PARAMETERS = {"6fd2f95": {"KeepFirstReleaseNames": "true"}}


def released(commit):
    return template.translated(f"tests/releases/{commit}.yaml")


def create_only(resource, whole, given):
    """Return the resource's type and the properties whose change can replace it, by AWS's schema."""
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", resource["Type"]).schema
    found = {"Type": resource["Type"]}
    for pointer in schema.get("createOnlyProperties", []) + schema.get("conditionalCreateOnlyProperties", []):
        path, value = pointer.removeprefix("/properties/"), resource.get("Properties", {})
        for name in path.split("/"):
            value = (value or {}).get(name)
        found[path] = chosen(value, whole, given)
    return found


def chosen(value, whole, given):
    """Take the branch of a condition that the release did not have. The stack's own parameters decide the others."""
    if isinstance(value, dict) and "Fn::If" in value and value["Fn::If"][0] not in whole["Conditions"]:
        condition, if_true, if_false = value["Fn::If"]
        return if_true if template.resolved({"Condition": condition}, **given) else if_false
    return value


def replaced(commit, **given):
    """Return what an upgrade would delete or replace. A layer's version is left out, since new code is a new one."""
    then, now, found = released(commit), template.translated()["Resources"], set()
    for name, resource in then["Resources"].items():
        if resource["Type"] != "AWS::Lambda::LayerVersion":
            old, new = create_only(resource, then, given), create_only(now[name], then, given) if name in now else {}
            found |= {f"{name}.{path}" for path in old if old[path] != new.get(path)}
    return found


@pytest.mark.parametrize("commit", RELEASES)
def test_upgrade_replaces_nothing(commit):
    assert replaced(commit, **PARAMETERS.get(commit, {})) == set()


@pytest.mark.parametrize(("commit", "wrong"), [("6fd2f95", "false"), ("4b57690", "true")])
def test_replacement_is_noticed(commit, wrong):
    assert replaced(commit, KeepFirstReleaseNames=wrong) == {"ProducerPolicy.Description", "ReconcileFunctionTick.Name"}


@pytest.mark.parametrize("keeps", ["true", "false"])
def test_output_names_the_schedule(keeps):
    given = {"KeepFirstReleaseNames": keeps, "AWS::StackId": "arn:aws:cloudformation:us-east-1:1:stack/name/id"}
    name, output = template.properties("ReconcileFunctionTick")["Name"], template.source()["Outputs"]["ScheduleName"]
    assert template.resolved(name, **given) == template.resolved(output["Value"], **given)


@pytest.mark.parametrize("commit", RELEASES)
def test_upgrade_adds_or_removes_at_most_one_index_of_a_table_and_edits_none(commit):
    for name, resource in released(commit)["Resources"].items():
        if resource["Type"] == "AWS::DynamoDB::Table":
            old, new = (
                {index["IndexName"]: index for index in each.get("GlobalSecondaryIndexes", [])}
                for each in (resource["Properties"], template.properties(name))
            )
            assert len(old.keys() ^ new.keys()) <= 1
            assert all(old[index] == new[index] for index in old.keys() & new.keys())
