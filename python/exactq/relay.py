"""The --command of `exactq.check`. It passes each line to the socket that its argument names."""

import socket
import sys


def main() -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        answers = connection.makefile("rb")
        for line in sys.stdin.buffer:
            connection.sendall(line)
            if not (answer := answers.readline()):
                return
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
