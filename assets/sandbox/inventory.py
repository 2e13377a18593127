"""Everything that the sandbox's accounts hold, one line for each thing. What AWS itself provides is left out."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from moto.autoscaling.models import AutoScalingBackend
from moto.core.base_backend import BackendDict
from moto.ec2.models import EC2Backend
from moto.ec2.models.core import TaggedEC2Resource
from moto.elb.models import ELBBackend
from moto.elbv2.models import ELBv2Backend
from moto.events.models import EventsBackend
from moto.iam.models import IAMBackend
from moto.kms.models import KmsBackend
from moto.logs.models import LogsBackend
from moto.s3.models import S3Backend
from moto.sqs.models import SQSBackend

import gaps

GONE = {"deleted", "terminated"}


def ec2(backend: EC2Backend) -> Iterator[str]:
    own = {vpc.id for vpc in backend.vpcs.values() if str(vpc.is_default).lower() != "true"}
    default = set(backend.vpcs) - own
    kinds: dict[str, Iterable[TaggedEC2Resource]] = {
        "vpc": [backend.vpcs[each] for each in own],
        "subnet": [each for zone in backend.subnets.values() for each in zone.values() if each.vpc_id not in default],
        "security-group": [
            each for groups in backend.groups.values() for each in groups.values() if each.name != "default"
        ],
        "route-table": [each for each in backend.route_tables.values() if each.vpc_id not in default],
        "internet-gateway": backend.internet_gateways.values(),
        "egress-only-internet-gateway": backend.egress_only_internet_gateways.values(),
        "nat-gateway": [each for each in backend.nat_gateways.values() if each.state not in GONE],
        "address": backend.addresses,
        "interface": backend.enis.values(),
        "endpoint": [each for each in backend.vpc_end_points.values() if each.state not in GONE],
        "instance": [each for each in backend.all_instances() if each.state not in GONE],
        "volume": backend.volumes.values(),
        "dhcp-options": [each for each in backend.dhcp_options_sets.values() if each.get_tags()],
        "flow-log": backend.flow_logs.values(),
    }
    for kind, things in kinds.items():
        for thing in things:
            tags = {tag.get("key") or tag.get("Key"): tag.get("value") or tag.get("Value") for tag in thing.get_tags()}
            yield f"{kind} {tags.get('Name', '')}".strip()
    yield from (f"launch-template {each.name}" for each in backend.launch_templates.values())
    yield from (f"key-pair {name}" for name in backend.key_pairs)
    yield from (f"placement-group {name}" for name in gaps.placement_groups[backend])


def iam(backend: IAMBackend) -> Iterator[str]:
    yield from (
        f"role {role.name}" for role in backend.roles.values() if not role.path.startswith("/aws-service-role/")
    )
    yield from (f"instance-profile {profile.name}" for profile in backend.instance_profiles.values())
    yield from ("oidc-provider" for _ in backend.open_id_providers)


def autoscaling(backend: AutoScalingBackend) -> Iterator[str]:
    yield from ("group" for _ in backend.autoscaling_groups)


def elb(backend: ELBBackend) -> Iterator[str]:
    yield from (f"load-balancer {name}" for name in backend.load_balancers)


def elbv2(backend: ELBv2Backend) -> Iterator[str]:
    yield from (f"load-balancer {each.name}" for each in backend.load_balancers.values())
    yield from (f"target-group {each.name}" for each in backend.target_groups.values())


def events(backend: EventsBackend) -> Iterator[str]:
    yield from (f"rule {name}" for bus in backend.event_buses.values() for name in bus.rules)


def kms(backend: KmsBackend) -> Iterator[str]:
    for key in backend.keys.values():
        if key.key_manager == "CUSTOMER" and key.description != "Default key":
            yield f"key {key.key_state}"


def logs(backend: LogsBackend) -> Iterator[str]:
    yield from (f"log-group {name}" for name in backend.groups)


def s3(backend: S3Backend) -> Iterator[str]:
    yield from (f"bucket {name}" for name in backend.buckets)


def sqs(backend: SQSBackend) -> Iterator[str]:
    yield from (f"queue {name}" for name in backend.queues)


# Each function has the name that moto gives its service.
LISTS: dict[str, Callable[[Any], Iterator[str]]] = {
    each.__name__: each for each in (ec2, iam, autoscaling, elb, elbv2, events, kms, logs, s3, sqs)
}


def as_json() -> str:
    # moto lists a service once for each account that has used it.
    services = {id(service): service for service in BackendDict._instances}  # type: ignore[misc]
    lines = [
        f"{service.service_name} {line}"
        for service in services.values()
        if service.service_name in LISTS
        for account in list(service.values())
        for backend in list(dict.values(account))
        for line in LISTS[service.service_name](backend)
    ]
    return json.dumps(sorted(lines))
