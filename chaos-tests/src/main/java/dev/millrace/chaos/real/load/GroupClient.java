package dev.millrace.chaos.real.load;

import java.util.List;
import java.util.Map;

/** Some client's member of a group on the topic under load. It commits only when told to. For one thread. */
interface GroupClient extends AutoCloseable {
    /** Called inside {@link #poll} and {@link #close}. */
    interface Listener {
        void assigned(List<Integer> partitions);

        /** They are still its own, so it may commit. */
        void revoking(List<Integer> partitions);

        /** It has been dropped from the group. */
        void lost();
    }

    interface Joiner {
        GroupClient join(String group, Listener listener);
    }

    void poll(Reader.Sink sink);

    /** Whether they were acknowledged. A failure that neither a fault nor a rebalance explains is thrown. */
    boolean commit(Map<Integer, Long> offsets);

    /** Leaves the group. */
    @Override
    void close();
}
