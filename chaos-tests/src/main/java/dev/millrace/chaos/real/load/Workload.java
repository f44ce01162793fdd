package dev.millrace.chaos.real.load;

import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/**
 * Clients that run from their construction, and hold the cluster to some promise. They report a broken one to the
 * run's findings. {@link Workloads#start} lists those of a run.
 */
public interface Workload extends AutoCloseable {
    String name();

    /** A condition that holds once work begun after this call has been completed, on every partition. */
    BooleanSupplier progressFromNow();

    /** The longest that a partition went unserved since the last call, if this workload measures that. */
    default OptionalLong takeLongestStallMs() {
        return OptionalLong.empty();
    }

    /** Begins no more work. The condition holds once all that was begun has an outcome. */
    BooleanSupplier drain();

    /** Once the cluster is whole and all workloads have drained: a last look at everything, which the condition awaits. */
    default BooleanSupplier audit() {
        return () -> true;
    }

    @Override
    void close();
}
