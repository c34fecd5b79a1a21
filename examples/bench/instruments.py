"""The supply and the meter, through pyvisa. These ordinary classes know nothing of the commander."""

import pyvisa
from pyvisa.resources import MessageBasedResource


class Instrument:
    def __init__(self, address: str) -> None:
        resource = pyvisa.ResourceManager("@py").open_resource(
            address, read_termination="\n", write_termination="\n"
        )
        assert isinstance(resource, MessageBasedResource)
        self._visa = resource

    def identity(self) -> str:
        return self._visa.query("*IDN?")

    def close(self) -> None:
        self._visa.close()


class Supply(Instrument):
    def set_volts(self, volts: float) -> None:
        self._settle_after(f"VOLT {volts}")

    def output(self, on: bool) -> None:
        self._settle_after(f"OUTP {'ON' if on else 'OFF'}")

    def _settle_after(self, command: str) -> None:
        # In one write, since TCP would hold back a second small one until the first is acknowledged.
        self._visa.query(f"{command}\n*OPC?")


class Meter(Instrument):
    def volts(self) -> float:
        return float(self._visa.query("MEAS:VOLT:DC?"))
