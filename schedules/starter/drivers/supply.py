"""A resident driver that stands in for a power supply. Its public methods are what steps can call."""

import sys

from testcommander import variables

HIGHEST_VOLTS = 50
REFUSED = 3


class Supply:
    def __init__(self) -> None:
        """A real driver would connect here, and disconnect in a method named `close`."""
        self._volts = 0.0

    def on(self, volts: float) -> None:
        if volts > HIGHEST_VOLTS:
            print(f"refused: {volts:g} V is above {HIGHEST_VOLTS} V")
            # This is the result of the call. The driver goes on running.
            sys.exit(REFUSED)
        self._switch("ON", volts)

    def off(self) -> None:
        self._switch("OFF", 0)

    def volts(self) -> float:
        return self._volts

    def _switch(self, state: str, volts: float) -> None:
        self._volts = volts
        # The later steps of the case see these, whatever language they are written in.
        variables.update({"supply.volts": f"{volts:g}", "supply.state": state})
        print(f"{state} at {volts:g} V")
