"""Prints a topic's records as a member of a group: consume.py ADDRESS TOPIC GROUP [COUNT]

With a count, it leaves once it has printed at least that many.
"""

import math
import queue
import sys

import grpc
from millrace.v1.group_pb2 import ConsumeRequest, GroupSubscription, Join
from millrace.v1.group_pb2_grpc import GroupServiceStub

address, topic, group, *count = sys.argv[1:]
wanted = int(count[0]) if count else math.inf

requests = queue.SimpleQueue()  # None closes the stream
requests.put(ConsumeRequest(join=Join(group=group, subscription=GroupSubscription(topics=[topic]))))

with grpc.insecure_channel(address) as channel:
    for response in GroupServiceStub(channel).Consume(iter(requests.get, None)):
        if wanted <= 0:
            continue  # Leaving: what is not acknowledged goes to the next member.
        for trouble in response.troubles:
            print(trouble.error.message, file=sys.stderr)
        for partition in response.partitions:
            for record in partition.records:
                print(record.value.decode(errors="replace"), flush=True)
                wanted -= 1
        requests.put(ConsumeRequest(ack=response.id))  # This commits the records.
        if wanted <= 0:
            requests.put(None)
