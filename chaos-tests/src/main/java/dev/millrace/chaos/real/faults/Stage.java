package dev.millrace.chaos.real.faults;

import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.report.Findings;
import dev.millrace.proto.v1.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What all faults of a run act on.
 *
 * @param topic the one under load
 * @param deadline how long the cluster may take over any one thing that is required of it
 */
public record Stage(
        ProcessCluster cluster, Topic topic, Ledger ledger, RunClock clock, Findings findings, Duration deadline) {

    /** Waits until there is no obstacle. If the deadline comes first, that is a finding, and this returns false. */
    public boolean require(String promise, Supplier<Optional<String>> obstacle) {
        return require(promise, deadline, obstacle);
    }

    public boolean require(String promise, Duration within, Supplier<Optional<String>> obstacle) {
        Optional<String> last = clock.await(within, () -> obstacle.get().isEmpty()) ? Optional.empty() : obstacle.get();
        last.ifPresent(why -> {
            List<String> evidence = new ArrayList<>(List.of(why));
            for (Node node : cluster.nodes()) {
                List<String> tail = node.logTail();
                tail.stream().skip(Math.max(0, tail.size() - 5)).forEach(line -> evidence.add(node + ": " + line));
            }
            findings.add("not within " + within.toSeconds() + " s: " + promise, evidence);
        });
        return last.isEmpty();
    }
}
