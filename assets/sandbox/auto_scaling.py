"""Auto Scaling groups that spread over their subnets, and instances that remember what they were launched from."""

from collections.abc import Callable
from typing import Any

from moto.autoscaling.models import AutoScalingBackend, FakeAutoScalingGroup, InstanceState, TerminateInstanceActivity

from patching import around

Template = dict[str, str]
# By instance id.
launched_from: dict[str, Template] = {}


@around(InstanceState, "launch_template")
def _(_original: object, state: InstanceState) -> Template | None:
    return launched_from.get(state.instance.id)


@around(FakeAutoScalingGroup, "launch_template")
def _(original: Callable[..., Template | None], group: FakeAutoScalingGroup) -> Template | None:
    """A group with a mixed policy reports its template there, and only there."""
    return None if group.mixed_instances_policy else original(group)


def launch(group: FakeAutoScalingGroup) -> None:
    template = group.ec2_launch_template
    assert template, "The sandbox launches from templates only."
    version = template.get_version(group.launch_template_version)
    overrides = (group.mixed_instances_policy or {}).get("LaunchTemplate", {}).get("Overrides")
    interface = (version.data.get("NetworkInterfaces") or [{}])[0]
    subnets = group.vpc_zone_identifier.split(",") if group.vpc_zone_identifier else [None]
    subnet = min(subnets, key=lambda each: sum(state.instance.subnet_id == each for state in group.instance_states))
    tags = {**group.get_propagated_tags(), **version.instance_tags, "aws:autoscaling:groupName": group.name}
    [instance] = group.ec2_backend.run_instances(
        version.image_id or "ami-0000000000000000f",
        1,
        None,
        [],
        security_group_ids=version.data.get("SecurityGroupIds") or interface.get("Groups") or [],
        instance_type=overrides[0]["InstanceType"] if overrides else version.instance_type,
        is_instance_type_default=False,
        tags={"instance": tags},
        subnet_id=subnet,
        placement=None if subnet else group.availability_zones[0],
        nics=[{"NetworkInterfaceId": interface["NetworkInterfaceId"], "DeviceIndex": 0}]
        if "NetworkInterfaceId" in interface
        else [],
    ).instances
    launched_from[instance.id] = {
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "Version": str(version.number),
    }
    group.instance_states.append(InstanceState(instance, autoscaling_group=group))


@around(FakeAutoScalingGroup, "replace_autoscaling_group_instances")
def _(_original: object, group: FakeAutoScalingGroup, count: int, _tags: dict[str, str]) -> None:
    for _ in range(count):
        launch(group)


@around(FakeAutoScalingGroup, "set_desired_capacity")
def _(_original: object, group: FakeAutoScalingGroup, capacity: int | None) -> None:
    wanted = group.desired_capacity = (group.min_size or 0) if capacity is None else capacity
    while len(group.instance_states) > wanted:
        group.ec2_backend.terminate_instances([group.instance_states.pop(0).instance.id])
    while len(group.instance_states) < wanted:
        launch(group)


@around(FakeAutoScalingGroup, "update")
def _(original: Callable[..., None], group: FakeAutoScalingGroup, **changes: Any) -> None:
    """An update that names no template keeps the group's."""
    if not changes.get("launch_template") and not changes.get("mixed_instances_policy"):
        policy = changes["mixed_instances_policy"] = group.mixed_instances_policy
        if policy:
            policy["LaunchTemplate"]["LaunchTemplateSpecification"].pop("LaunchTemplateName", None)
    return original(group, **changes)


@around(AutoScalingBackend, "terminate_instance")
def _(
    original: Callable[..., TerminateInstanceActivity],
    backend: AutoScalingBackend,
    instance_id: str,
    should_decrement: bool,
) -> TerminateInstanceActivity:
    """The old instance goes before its successor comes, which matters when they share an interface."""
    # moto sets this attribute without declaring it.
    group = backend.ec2_backend.get_instance(instance_id).autoscaling_group  # type: ignore[attr-defined]
    activity = original(backend, instance_id, True)
    if not should_decrement:
        group.set_desired_capacity(group.desired_capacity + 1)
    return activity


@around(AutoScalingBackend, "delete_auto_scaling_group")
def _(original: Callable[..., None], backend: AutoScalingBackend, name: str) -> None:
    if name in backend.autoscaling_groups:
        original(backend, name)
