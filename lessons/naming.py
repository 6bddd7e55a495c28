"""The phones' names. Each follows from the phone's place in the arrays, so an added one has one."""

from dataclasses import replace

from wflopt.core import Fleet, InputError, Instance, display

_NAMES = (
    *("Ada", "Bo", "Cy", "Di", "Eli", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kai", "Lea", "Max"),
    *("Noa", "Oli", "Pia", "Quin", "Ray", "Sam", "Tia", "Uma", "Vic", "Wes", "Xia", "Yan", "Zoe"),
)


def phone(place: int) -> str:
    """Ada is at place 0 and Bo at 1. After Zoe come double names: Ada-Ada, Bo-Ada and so on."""
    if place < 0:
        raise InputError(f"places count from 0, so there is no phone at {place}")
    lap, letter = divmod(place, len(_NAMES))
    if lap == 0:
        return _NAMES[letter]
    # Letters, since a digit in a name would be taken for the phone's place.
    return f"{_NAMES[letter]}-{phone(lap - 1)}"


def phones(count: int) -> list[str]:
    """The names for a fleet of so many."""
    return [phone(place) for place in range(count)]


def named(instance: Instance) -> Instance:
    """The same instance, with these names for its phones."""
    return replace(instance, fleet=instance.fleet.replace(name=phones(len(instance.fleet))))


def shown(fleet: Fleet, *places: int) -> str:
    """The names at these places, for a comment. A student may have chosen them."""
    return ", ".join(display.printable(fleet.name[place]) for place in places)
