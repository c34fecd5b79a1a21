"""The board under test, through pyserial."""

import serial


class Board:
    def __init__(self, port: str, baud: int = 115200) -> None:
        self._port = serial.Serial(port, baud, timeout=2)

    def version(self) -> str:
        return self._ask("VERSION")

    def serial_number(self) -> str:
        return self._ask("SERIAL")

    def volts(self) -> float:
        return float(self._ask("VOLTS"))

    def error_against(self, reference: float) -> float:
        return round(self.volts() - reference, 6)

    def trim(self, low: float, read_low: float, high: float, read_high: float) -> float:
        """Corrects the board's readings, given what it read for two known voltages. Returns the gain."""
        gain = (high - low) / (read_high - read_low)
        reply = self._ask(f"TRIM {gain} {low - gain * read_low}")
        assert reply == "OK", f"the board answered {reply}"
        return round(gain, 6)

    def close(self) -> None:
        self._port.close()

    def _ask(self, command: str) -> str:
        self._port.write(command.encode() + b"\n")
        reply: str = self._port.readline().decode()
        if not reply.endswith("\n"):
            raise TimeoutError(f"the board did not answer {command}")
        return reply.strip()
