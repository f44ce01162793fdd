package dev.millrace.chaos.real;

import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.faults.Fault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * What a run is to do. It ends after the rounds or the duration, whichever comes first.
 *
 * @param rate records a second
 * @param deadline how long the cluster may take to recover from a fault
 * @param leftOut a line for each thing that cannot be tried here, with the reason
 */
public record Plan(
        List<Fault> faults,
        int rounds,
        Duration duration,
        long seed,
        int rate,
        Duration deadline,
        ProcessCluster.Layout layout,
        List<String> leftOut) {

    /** Where the logs, the history and the report go. */
    public Path folder() {
        return layout.logFolder();
    }

    public String describe() {
        String network = switch (layout.network()) {
            case DIRECT -> "loopback";
            case PROXY -> "loopback, behind proxies";
            case NAMESPACES -> "network namespaces";
        };
        return "Three nodes on " + network + ", with " + (layout.loopDiskBytes() > 0 ? "ext4 images" : "plain folders")
                + "; " + rate + " records/s; seed " + seed;
    }
}
