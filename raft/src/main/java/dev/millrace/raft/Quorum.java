package dev.millrace.raft;

import com.google.protobuf.ByteString;
import java.util.function.LongConsumer;

/** This node's part in the replicated log, as a voter or an observer. On the loop. */
public interface Quorum {
    int NO_LEADER = -1;

    /** The largest entry. */
    int ENTRY_BYTES_MAX = 32 << 20;

    /** Replays the snapshot and what is known to be committed into the machine, and joins or founds the cluster. */
    void start(StateMachine machine);

    /**
     * Appends an entry and returns its offset. Only between {@link StateMachine#leading} and
     * {@link StateMachine#resigned}. It is committed if it is applied at that offset before {@code resigned}; after
     * that its fate is unknown. Entries proposed in one turn of the loop share a sync.
     */
    long propose(ByteString entry);

    /**
     * Finds out, with no write, whether this node still leads: a paused one may have been deposed without knowing. Only
     * between {@link StateMachine#leading} and {@link StateMachine#resigned}. If a majority answers a message sent
     * after this call, the callback later gets an offset below which lies all that any leader had committed by now.
     * Otherwise it never runs.
     */
    void confirmLeadership(LongConsumer onConfirmed);

    /** If this node leads, hands over to the most advanced voter. Runs the task once that is done or given up. */
    void transferLeadership(Runnable onDone);

    /** Complete on the leader; elsewhere it lists only the voters' identities. */
    QuorumStatus status();

    void close(Runnable onClosed);
}
