"""Patches that check what they expect of moto, so that a release which renames or gains a method fails at start-up."""

from collections.abc import Callable

Patch = Callable[..., object]


def around(owner: object, name: str) -> Callable[[Patch], None]:
    """Replaces a method, or a property's getter, with a function that gets the original as its first argument."""
    if not hasattr(owner, name):
        raise AttributeError(f"{owner!r} has no {name} to patch. If moto lacks it, use add.")
    original = getattr(owner, name)

    def replace(wrapper: Patch) -> None:
        if isinstance(original, property):
            setattr(owner, name, property(lambda self: wrapper(original.fget, self)))
        else:
            setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))

    return replace


def add(owner: object, name: str) -> Callable[[Patch], None]:
    """Adds a method that moto lacks."""
    if hasattr(owner, name):
        raise AttributeError(f"{owner!r} already has {name}. Drop the patch, or use around.")
    return lambda method: setattr(owner, name, method)
