package dev.millrace.chaos;

import dev.millrace.chaos.real.FailoverRun;
import dev.millrace.chaos.real.cluster.Host;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.report.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace chaos failover}. */
@Command(
        name = "failover",
        header = "Time the failover of a coordinator that holds many offsets.",
        description =
                "Starts three nodes of its own, stores offsets for groups that one node coordinates, kills that node, and "
                        + "times until those groups can commit again. Then it reads every offset back. The victim is also "
                        + "the active controller, which is the slower case. The data is deleted at the end.")
final class FailoverCommand implements Callable<Integer> {
    private static final int GROUPS_MAX = 100_000;
    private static final int PARTITIONS_MAX = 10_000;
    private static final long SPARE_BYTES = 500_000_000;
    /** In the log and in the store together; a generous guess. */
    private static final long BYTES_PER_OFFSET = 300;

    @Mixin
    private final Workplace workplace = new Workplace();

    @Option(names = "--groups", paramLabel = "COUNT", description = "On the victim. Default: ${DEFAULT-VALUE}.")
    private int groups = 1_000;

    @Option(
            names = "--partitions",
            paramLabel = "COUNT",
            description = "Each group has an offset in each. Default: ${DEFAULT-VALUE}.")
    private int partitions = 1_000;

    @Option(
            names = "--limit",
            paramLabel = "TIME",
            converter = TimeSpan.class,
            description = "Fail if it takes longer. Default: 1s.")
    private Duration limit = Duration.ofSeconds(1);

    @Override
    public Integer call() throws Exception {
        workplace.require(groups >= 1 && groups <= GROUPS_MAX, "--groups must be from 1 to " + GROUPS_MAX);
        workplace.require(
                partitions >= 1 && partitions <= PARTITIONS_MAX, "--partitions must be from 1 to " + PARTITIONS_MAX);
        long offsets = (long) groups * partitions;
        Path folder = workplace.open();
        workplace.requireRoom(
                folder, ProcessCluster.NODE_IDS.size() * (offsets * BYTES_PER_OFFSET + SPARE_BYTES), "lower --groups");
        Host.prepare();
        workplace.say("Storing " + offsets + " offsets under one coordinator, in " + folder);
        RunClock clock = new RunClock();
        return workplace.untilSignal(clock, () -> {
            try {
                return judge(new FailoverRun(groups, partitions, clock, workplace::say).run(folder), offsets)
                        .exitCode();
            } catch (CancellationException e) {
                return Verdict.INTERRUPTED.exitCode();
            }
        });
    }

    private Verdict judge(FailoverRun.Outcome outcome, long offsets) {
        workplace.say("From the kill: the first commit after " + outcome.firstCommitMs() + " ms, and one of each of "
                + outcome.probes() + " groups after " + outcome.lastCommitMs() + " ms.");
        if (outcome.wrongOffsets() > 0) {
            workplace.say(Verdict.FAILED + ": " + outcome.wrongOffsets() + " offsets are lost or wrong.");
            return Verdict.FAILED;
        }
        workplace.say("All " + offsets + " offsets were read back.");
        Verdict verdict = outcome.lastCommitMs() <= limit.toMillis() ? Verdict.PASSED : Verdict.FAILED;
        workplace.say(verdict + ": the limit for committing again is " + limit.toSeconds() + " s.");
        return verdict;
    }
}
