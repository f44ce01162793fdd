package dev.millrace.metadata.controller;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when the offsets topic is created, and when it gets more replicas. */
final class OffsetsTopicUpkeep {
    private static final long CHECK_MS = 1000;

    /** How long after the first broker it waits for others, over which the topic would spread. */
    private static final long PATIENCE_MS = 3000;

    private static final long WARNING_INTERVAL_MS = 60_000;
    private static final long NEVER = Long.MAX_VALUE;

    private static final Logger log = LoggerFactory.getLogger(Controller.class);

    private final Controller.Parts parts;
    private final Tenure tenure;
    private final Ledger ledger;
    private final BooleanSupplier anyBrokerCatchingUp;
    private long patientUntilMs = NEVER;
    private long quietUntilMs;

    OffsetsTopicUpkeep(Controller.Parts parts, Tenure tenure, Ledger ledger, BooleanSupplier anyBrokerCatchingUp) {
        this.parts = parts;
        this.tenure = tenure;
        this.ledger = ledger;
        this.anyBrokerCatchingUp = anyBrokerCatchingUp;
    }

    void start() {
        review();
        tenure.schedule(CHECK_MS, this::start);
    }

    void review() {
        ClusterState state = ledger.state();
        Topic topic = state.image().topic(TopicNames.OFFSETS);
        if (topic != null) {
            addReplicas(topic);
        } else if (state.image().brokers().keySet().stream().anyMatch(state::isActive)) {
            patientUntilMs = Math.min(patientUntilMs, tenure.nowMs() + PATIENCE_MS);
            boolean patient = tenure.nowMs() < patientUntilMs;
            if (!patient || !awaitsBrokers(state)) {
                create(patient);
            }
        }
    }

    private boolean awaitsBrokers(ClusterState state) {
        var registered = state.image().brokers().keySet();
        boolean allHere = parts.expectedBrokers().isEmpty()
                ? registered.size() >= OffsetsTopicDecisions.fullReplicationFactor(state)
                : registered.containsAll(parts.expectedBrokers());
        return !allHere || anyBrokerCatchingUp.getAsBoolean();
    }

    private void create(boolean patient) {
        Draft draft = ledger.draft();
        Result<TopicOutcome> created =
                OffsetsTopicDecisions.create(draft, parts.loop().randomUuid());
        if (created.isOk()) {
            ledger.propose(
                    draft,
                    "Created topic " + TopicNames.OFFSETS + " with "
                            + created.value().getPartitions() + " partition(s) of "
                            + describe(created.value().getReplicationFactor()));
        } else if (!patient && tenure.nowMs() >= quietUntilMs) {
            quietUntilMs = tenure.nowMs() + WARNING_INTERVAL_MS;
            log.warn(
                    "Groups do not work until {} is created, as offsets.topic.replication.factor and"
                            + " offsets.topic.num.partitions ask: {}",
                    TopicNames.OFFSETS,
                    created.failure().message());
        }
    }

    private void addReplicas(Topic topic) {
        Draft draft = ledger.draft();
        OffsetsTopicDecisions.addReplicas(draft, topic);
        if (!draft.records().isEmpty()) {
            int replicas = topic.partitions().get(0).replicas().size() + 1;
            ledger.propose(draft, "Each partition of " + topic.name() + " now has " + describe(replicas));
            review();
        }
    }

    private String describe(int replicas) {
        int full = OffsetsTopicDecisions.fullReplicationFactor(ledger.state());
        return replicas + " replica(s)" + (replicas < full ? "; it gets up to " + full + " as brokers join" : "");
    }
}
