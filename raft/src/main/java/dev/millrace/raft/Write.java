package dev.millrace.raft;

import dev.millrace.proto.raft.LogFrame;
import java.util.List;
import java.util.Optional;

/**
 * Work for the disk, and the messages that promise it.
 *
 * @param received a snapshot from the leader, to be stored before the frame
 * @param startsLog the frame is the whole log after the latest snapshot, and replaces what is stored
 */
record Write(Optional<Snapshot> received, boolean startsLog, LogFrame frame, List<Envelope> sendWhenDurable) {}
