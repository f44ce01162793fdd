package dev.millrace.raft;

import dev.millrace.proto.raft.RaftMessage;

/** A message and the node that it is for. It is dropped if there is no link to that node. */
record Envelope(int to, RaftMessage message) {}
