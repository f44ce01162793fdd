package dev.millrace.raft;

import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Gathers the core's effects. It keeps one write running, and holds back each promise until it is durable. */
final class Outbox {
    /** Beyond this a stalled disk makes the node drop answers. Peers ask again. */
    private static final int PROMISES_MAX = 10_000;

    private final RaftLog log;
    private final List<Envelope> sendNow = new ArrayList<>();
    private final List<Envelope> sendWhenDurable = new ArrayList<>();
    private HardState submittedState;
    private Optional<Snapshot> received = Optional.empty();
    private boolean rebased;
    private boolean writing;

    Outbox(RaftLog log, HardState durableState) {
        this.log = log;
        this.submittedState = durableState;
    }

    void send(Envelope envelope) {
        sendNow.add(envelope);
    }

    void sendWhenDurable(Envelope envelope) {
        if (sendWhenDurable.size() < PROMISES_MAX) {
            sendWhenDurable.add(envelope);
        }
    }

    /** The log has moved onto a snapshot that is on disk. */
    void rebased() {
        rebased = true;
    }

    /** The log has moved onto a snapshot that is not on disk yet. */
    void rebasedOnReceived(Snapshot snapshot) {
        received = Optional.of(snapshot);
        rebased = true;
    }

    boolean isWriting() {
        return writing;
    }

    Effects take(HardState state) {
        Optional<Write> write = writing ? Optional.empty() : nextWrite(state);
        Effects effects = new Effects(List.copyOf(sendNow), write);
        sendNow.clear();
        return effects;
    }

    void written() {
        writing = false;
        log.synced();
    }

    private Optional<Write> nextWrite(HardState state) {
        List<Envelope> promises = List.copyOf(sendWhenDurable);
        sendWhenDurable.clear();
        if (!rebased && log.submittedEnd() == log.end() && state.equals(submittedState)) {
            sendNow.addAll(promises);
            return Optional.empty();
        }
        LogFrame frame = log.submit(rebased ? log.start() : log.submittedEnd(), state);
        Write write = new Write(received, rebased, frame, promises);
        submittedState = state;
        received = Optional.empty();
        rebased = false;
        writing = true;
        return Optional.of(write);
    }
}
