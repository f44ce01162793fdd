"""Writes each line of its input as a record: produce.py ADDRESS TOPIC"""

import sys

import grpc
from millrace.v1.log_pb2 import ProduceRequest
from millrace.v1.log_pb2_grpc import LogServiceStub
from millrace.v1.record_pb2 import Record

address, topic = sys.argv[1:]

with grpc.insecure_channel(address) as channel:
    log = LogServiceStub(channel)
    for line in sys.stdin.buffer:
        record = Record(value=line.rstrip(b"\n"))
        response = log.Produce(ProduceRequest(topic=topic, records=[record]), timeout=30)
        placement = response.placements[0]
        print(f"wrote partition {placement.partition}, offset {placement.offset}")
