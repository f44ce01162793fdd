package dev.millrace.chaos.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.Outcome;
import dev.millrace.chaos.real.cluster.ProcessCluster.Layout;
import dev.millrace.chaos.real.cluster.ProcessCluster.Network;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.faults.Fault;
import dev.millrace.chaos.report.Episode;
import dev.millrace.chaos.report.Report;
import dev.millrace.chaos.report.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Real processes under real clients, with no privileges. */
class FaultRunTest {
    @Test
    void nothingIsLostWhenAllNodesAreKilledOrOneIsCutOff(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) {
        List<Fault> faults = List.of(Fault.KILL_ALL, Fault.PARTITION_FULL);
        Layout layout = new Layout(folder.resolve("data"), folder, Network.PROXY, 0);
        Plan plan = new Plan(faults, 1, Duration.ofHours(1), 1, 1_000, Duration.ofMinutes(2), layout, List.of());
        List<ProcessHandle> before = ProcessHandle.current().children().toList();

        Report report = new FaultRun(plan, new RunClock(), line -> {}).run();

        assertThat(report.findings().verdict())
                .as(
                        "%s, in %s: %s",
                        report.findings().summary(), folder, report.findings().kept())
                .isEqualTo(Verdict.PASSED);
        assertThat(report.episodes())
                .extracting(Episode::fault)
                .containsExactlyInAnyOrder("kill-all", "partition-full");
        assertThat(report.episodes())
                .as("each fault was felt")
                .allMatch(episode -> episode.stallsMs().get("SDK") > 500);
        assertThat(report.history().count(Outcome.SUCCEEDED)).isGreaterThan(1_000);
        assertThat(layout.dataFolder()).doesNotExist();
        assertThat(ProcessHandle.current().children()).isSubsetOf(before);
    }
}
