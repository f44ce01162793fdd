package dev.millrace.chaos.real;

import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.cluster.Teardown;
import dev.millrace.chaos.real.faults.Fault;
import dev.millrace.chaos.real.faults.Scene;
import dev.millrace.chaos.real.faults.Stage;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.real.load.ReplicaAudit;
import dev.millrace.chaos.real.load.Subject;
import dev.millrace.chaos.real.load.Workload;
import dev.millrace.chaos.real.load.Workloads;
import dev.millrace.chaos.report.Episode;
import dev.millrace.chaos.report.Findings;
import dev.millrace.chaos.report.Report;
import dev.millrace.proto.v1.Topic;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One run: a cluster under load, one fault after another with full recovery between them, and an audit. */
public final class FaultRun {
    private static final long CALM_MS = 1_000;
    private static final int TRIES_PER_FAULT = 3;

    /** The audit is allowed time to read at this pace, on top of the deadline. */
    private static final int AUDITED_RECORDS_PER_SECOND = 5_000;

    private final Plan plan;
    private final RunClock clock;
    private final Consumer<String> out;
    private final Findings findings;
    private final Ledger ledger;
    private final List<Ledger> removables;
    private final Map<Ledger, String> topicIds = new LinkedHashMap<>();
    private final List<Episode> episodes = new ArrayList<>();
    private final List<Workload> workloads = new ArrayList<>();

    /** Cancelling the clock, which should be new, ends the run early. Progress goes to {@code out}, a line at a time. */
    public FaultRun(Plan plan, RunClock clock, Consumer<String> out) {
        this.plan = plan;
        this.clock = clock;
        this.out = out;
        this.findings = new Findings(clock::nowMs);
        this.ledger = new Ledger(Subject.KEPT, clock, findings);
        this.removables = Stream.of(Subject.COMPACTED, Subject.RETAINED, Subject.BULK)
                .map(subject -> new Ledger(subject, clock, findings))
                .toList();
    }

    /** Leaves no process or mount behind, and no data unless there was an anomaly. */
    public Report run() {
        try (Teardown teardown = new Teardown()) {
            ProcessCluster cluster = new ProcessCluster(plan.layout(), clock, findings, teardown);
            cluster.found();
            Topic topic = cluster.createTopic(Subject.KEPT.spec());
            topicIds.put(ledger, topic.getId());
            removables.forEach(each -> topicIds.put(
                    each, cluster.createTopic(each.subject().spec()).getId()));
            Stage stage = new Stage(cluster, topic, ledger, clock, findings, plan.deadline());
            if (runLoad(stage)) {
                auditReplicas(stage);
            }
        } catch (CancellationException e) {
            findings.interrupted();
        } catch (RuntimeException e) {
            findings.suiteFailed(e);
        }
        if (findings.count() == 0) {
            deleteData();
        }
        return new Report(
                plan.describe(),
                clock.nowMs(),
                findings,
                episodes,
                plan.leftOut(),
                ledger.history(),
                List.of(Workloads.SDK, Workloads.KAFKA),
                ledger.errorCounts());
    }

    /** Whether clients came to read everything. */
    private boolean runLoad(Stage stage) {
        try (Teardown clients = new Teardown()) {
            workloads.addAll(Workloads.start(stage.cluster(), plan.rate(), ledger, clock, findings, clients));
            removables.forEach(each ->
                    workloads.addAll(Workloads.startOnRemovable(stage.cluster(), each, clock, findings, clients)));
            return stage.require("clients get through before any fault", whoIsLate(Workload::progressFromNow))
                    && playRounds(stage)
                    && auditThroughClients(stage);
        }
    }

    /** Stops at the first anomaly, to keep its evidence. Returns whether the cluster is in a state to be read. */
    private boolean playRounds(Stage stage) {
        Random random = new Random(plan.seed());
        long endMs = clock.nowMs() + plan.duration().toMillis();
        out.accept(Episode.HEADING);
        for (int round = 0; round < plan.rounds(); round++) {
            List<Fault> faults = new ArrayList<>(plan.faults());
            Collections.shuffle(faults, random);
            for (Fault fault : faults) {
                if (clock.nowMs() >= endMs || !findings.isClean()) {
                    return true;
                } else if (!playUntilItCounts(stage, fault, new SplittableRandom(random.nextLong()))) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean playUntilItCounts(Stage stage, Fault fault, SplittableRandom random) {
        for (int tries = 0; tries < TRIES_PER_FAULT; tries++) {
            clock.sleep(CALM_MS << (2 * tries));
            Episode episode = play(stage, fault, new Scene(stage, random));
            episodes.add(episode);
            out.accept(episode.line());
            if (episode.counts() || !episode.recovered()) {
                return episode.recovered();
            }
        }
        findings.unproven(fault + " could not be injected in " + TRIES_PER_FAULT + " tries");
        return true;
    }

    private Episode play(Stage stage, Fault fault, Scene scene) {
        takeStalls();
        long startMs = clock.nowMs();
        fault.play(scene);
        long healedMs = clock.nowMs();
        boolean recovered = stage.require("clients get through after " + fault, whoIsLate(Workload::progressFromNow))
                && stage.require("the cluster is whole after " + fault, () -> whyNotRecovered(stage, scene));
        return new Episode(
                fault.toString(),
                scene.details(),
                scene.counts(),
                startMs,
                healedMs,
                clock.nowMs(),
                recovered,
                takeStalls());
    }

    private static Optional<String> whyNotRecovered(Stage stage, Scene scene) {
        try {
            return stage.cluster().whyNotWhole().or(scene::whyNotRecovered);
        } catch (StatusRuntimeException e) {
            return Optional.of(e.toString());
        }
    }

    private Map<String, Long> takeStalls() {
        Map<String, Long> stalls = new LinkedHashMap<>();
        workloads.forEach(load -> load.takeLongestStallMs().ifPresent(ms -> stalls.put(load.name(), ms)));
        return stalls;
    }

    private boolean auditThroughClients(Stage stage) {
        if (!stage.require("every write has an outcome", whoIsLate(Workload::drain))) {
            return false;
        }
        out.accept("Reading everything back, through both clients and then from each node's disk");
        Duration allowed = plan.deadline().plusSeconds(ledger.lastAcknowledged() / AUDITED_RECORDS_PER_SECOND);
        boolean read = stage.require("everything can be read", allowed, whoIsLate(Workload::audit));
        if (read) {
            topicIds.keySet().forEach(Ledger::finish);
        }
        return read;
    }

    private void auditReplicas(Stage stage) {
        if (!stage.require("the cluster is whole at the end", stage.cluster()::whyNotWhole)) {
            return;
        }
        stage.cluster().nodes().forEach(stage.cluster()::stop);
        for (Node node : stage.cluster().nodes()) {
            clock.checkNotCancelled();
            topicIds.forEach((each, topicId) -> ReplicaAudit.check(node, topicId, each));
        }
        findings.audited();
    }

    /** Asks each workload for a condition now. The result names those whose condition does not hold yet. */
    private Supplier<Optional<String>> whoIsLate(Function<Workload, BooleanSupplier> ask) {
        Map<String, BooleanSupplier> conditions = new LinkedHashMap<>();
        workloads.forEach(load -> conditions.put(load.name(), ask.apply(load)));
        return () -> {
            conditions.values().removeIf(BooleanSupplier::getAsBoolean);
            return conditions.isEmpty()
                    ? Optional.empty()
                    : Optional.of("still waiting for: " + String.join(", ", conditions.keySet()));
        };
    }

    private void deleteData() {
        try {
            Folders.delete(plan.layout().dataFolder());
        } catch (RuntimeException e) {
            findings.suiteFailed(e);
        }
    }
}
