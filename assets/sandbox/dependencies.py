"""AWS refuses to delete what is in use. moto does not, which would let a teardown that leaks pass."""

from collections.abc import Callable, Iterable

from moto.ec2.exceptions import DependencyViolationError
from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.nat_gateways import NatGateway
from moto.ec2.models.subnets import Subnet
from moto.ec2.models.vpcs import VPC, VPCEndPoint
from moto.elb.models import ELBBackend
from moto.elbv2.models import ELBv2Backend

from patching import around


def refuse_if(dependants: Iterable[object], kind: str, name: str | None) -> None:
    if any(dependants):
        raise DependencyViolationError(f"The {kind} '{name}' has dependencies and cannot be deleted.")


@around(EC2Backend, "delete_subnet")
def _(original: Callable[..., Subnet], backend: EC2Backend, subnet_id: str) -> Subnet:
    refuse_if((each.subnet.id == subnet_id for each in backend.enis.values()), "subnet", subnet_id)
    return original(backend, subnet_id)


@around(EC2Backend, "delete_security_group")
def _(original: Callable[..., None], backend: EC2Backend, name: str | None = None, group_id: str | None = None) -> None:
    refuse_if(
        (group.id == group_id for each in backend.enis.values() for group in each._group_set),
        "security group",
        group_id,
    )
    others = [group for groups in backend.groups.values() for group in groups.values() if group.id != group_id]
    rules = [rule for group in others for rule in group.ingress_rules]
    refuse_if(
        (group_id and (rule.source_group or {}).get("GroupId") == group_id for rule in rules),
        "security group",
        group_id,
    )
    return original(backend, name, group_id)


@around(EC2Backend, "delete_vpc")
def _(original: Callable[..., VPC], backend: EC2Backend, vpc_id: str) -> VPC:
    refuse_if((group.name != "default" for group in backend.groups.get(vpc_id, {}).values()), "vpc", vpc_id)
    refuse_if((each.vpc and each.vpc.id == vpc_id for each in backend.internet_gateways.values()), "vpc", vpc_id)
    # moto would take the DHCP options along, and keep the default network ACL.
    if vpc_id in backend.vpcs:
        backend.vpcs[vpc_id].dhcp_options = None
    return original(backend, vpc_id)


@around(EC2Backend, "delete_nat_gateway")
def _(original: Callable[..., NatGateway], backend: EC2Backend, nat_gateway_id: str) -> NatGateway:
    gateway = original(backend, nat_gateway_id)
    backend.enis.pop(gateway._eni.id, None)
    for address in backend.addresses:
        if address.eni is gateway._eni:
            address.eni = address.association_id = None
    return gateway


@around(Instance, "terminate")
def _(original: Callable[..., InstanceState], instance: Instance) -> InstanceState:
    result = original(instance)
    for interface in instance.nics.values():
        # An interface that was made on its own has tags, and outlives the instance.
        if not interface.get_tags():
            instance.ec2_backend.enis.pop(interface.id, None)
        else:
            interface.instance = interface.attachment_id = interface.device_index = None
            interface.status = "available"
    return result


def release_interfaces(backend: ELBBackend | ELBv2Backend, name: str) -> None:
    """A load balancer's interfaces go with it."""
    interfaces = ec2_backends[backend.account_id][backend.region_name].enis
    for key in [key for key, each in interfaces.items() if each.description == f"ELB {name}"]:
        del interfaces[key]


@around(ELBBackend, "delete_load_balancer")
def _(original: Callable[..., None], backend: ELBBackend, name: str) -> None:
    release_interfaces(backend, name)
    return original(backend, name)


@around(ELBv2Backend, "delete_load_balancer")
def _(original: Callable[..., None], backend: ELBv2Backend, arn: str) -> None:
    release_interfaces(backend, arn.split("/")[-2])
    return original(backend, arn)


@around(EC2Backend, "create_nat_gateway")
def _(original: Callable[..., NatGateway], backend: EC2Backend, *args: object, **kwargs: object) -> NatGateway:
    gateway = original(backend, *args, **kwargs)
    gateway._eni.description = f"Interface for NAT Gateway {gateway.id}"
    return gateway


@around(EC2Backend, "create_vpc_endpoint")
def _(original: Callable[..., VPCEndPoint], backend: EC2Backend, *args: object, **kwargs: object) -> VPCEndPoint:
    endpoint = original(backend, *args, **kwargs)
    for interface_id in endpoint.network_interface_ids or []:
        backend.enis[interface_id].description = f"VPC Endpoint Interface {endpoint.id}"
    return endpoint
