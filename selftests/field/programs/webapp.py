# SPDX-License-Identifier: GPL-2.0-only
"""A Flask application under gunicorn. Each request leaves a Pillow image of 12 MB in a cycle.

Run as a program, it starts the server, sends the requests and prints the worker's figures.
"""

import functools
import os
import socket
import subprocess
import tempfile

import meter


def create_app():
    import flask
    from PIL import Image

    app = flask.Flask(__name__)
    worker_meter = functools.cache(lambda: meter.Meter(3))

    @app.get("/colour/<int:shade>")
    def colour(shade):
        worker_meter().count_item()
        upload = {"image": Image.new("RGB", (2000, 1500), (shade % 256, 1, 2))}
        upload["retry"] = lambda: upload["image"].getpixel((0, 0))
        return list(upload["retry"]())

    app.get("/figures")(lambda: worker_meter().figures())
    return app


def get(address, path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(address)
        client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        head, _, body = client.makefile(newline="").read().partition("\r\n\r\n")
    if " 200 " not in head:
        raise SystemExit(f"the worker did not answer {path}")
    return body


def main():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address = f"{folder}/socket"
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(["gunicorn", "--bind", f"fd://{listener.fileno()}", "--timeout", "0",
                                   "--log-level", "error", "--chdir", os.path.dirname(__file__) or ".",
                                   "webapp:create_app()"], pass_fds=[listener.fileno()])
        listener.close()
        try:
            for i in range(meter.length(80)):
                get(address, f"/colour/{i}")
            print(get(address, "/figures").strip())
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
