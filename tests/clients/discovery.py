"""Runs in a network of its own, so that no announcement leaves it. It finds the server as Home
Assistant's zeroconf integration does, and prints the name that the found address answers with.
"""

import socket
import subprocess
import time

from serving import server_process
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from zeroconf import ServiceBrowser, Zeroconf

SERVICE = "_wyoming._tcp.local."
NETWORK = """
link set lo up
link add near type veth peer name far
address add 10.1.0.1/24 dev near
link set near up
link set far up
route add default dev near
"""

subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
names = []
with server_process("--wyoming_host=0.0.0.0", "--zeroconf"), Zeroconf() as zeroconf:
    ServiceBrowser(zeroconf, SERVICE, handlers=[lambda name, **_: names.append(name)])
    while not names:
        time.sleep(0.1)
    found = zeroconf.get_service_info(SERVICE, names[0])
    with socket.create_connection((found.parsed_addresses()[0], found.port)) as connection:
        events = connection.makefile("rwb")
        write_event(Describe().event(), events)
        print(found.parsed_addresses()[0], Info.from_event(read_event(events)).tts[0].name)
