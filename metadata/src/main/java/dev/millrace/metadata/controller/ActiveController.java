package dev.millrace.metadata.controller;

import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.LogReports.Round;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.IsrRefusals;
import dev.millrace.proto.peer.ProducerIdBlock;
import dev.millrace.proto.peer.ReportLogEnds;
import dev.millrace.raft.Quorum;
import dev.millrace.runtime.Link;
import java.util.List;
import java.util.Map;

/** The controller for one Raft term. Nothing of it is kept when the term ends. */
final class ActiveController {
    private static final int PRODUCER_ID_BLOCK = 1000;

    /** How long a comparison of logs waits, from the first report, for replicas that it can do without. */
    private static final long REPORT_WAIT_MS = 1000;

    private final Quorum quorum;
    private final ControllerSettings settings;
    private final Tenure tenure;
    private final Ledger ledger;
    private final LogReports reports = new LogReports();
    private final BrokerDecisions brokerDecisions = new BrokerDecisions(reports);
    private final BrokerCalls brokers;
    private final TopicCalls topics;

    ActiveController(Controller.Parts parts, ClusterState committed, ControllerMeters meters) {
        quorum = parts.quorum();
        settings = parts.settings();
        tenure = new Tenure(parts.loop());
        ledger = new Ledger(quorum, committed, meters);
        brokers = new BrokerCalls(tenure, parts.peers(), settings, ledger, brokerDecisions);
        TopicDecisions topicDecisions = new TopicDecisions(settings, parts.expectedBrokers());
        topics = new TopicCalls(tenure, ledger, topicDecisions, brokers::anyCatchingUp);
    }

    void takeOver(long term, int formerLeaderId, long silentMs) {
        // Even where it changes nothing, this entry gives the term an offset that brokers can be seen to reach.
        Draft draft = ledger.draft();
        int level = draft.state().formatLevel();
        draft.add(Records.formatLevel(level == 0 ? Records.FORMAT_LEVEL : level));
        ledger.propose(draft, "This node is the active controller for term " + term);
        if (!settings.topicDefaults().equals(ledger.state().image().topicDefaults())) {
            setTopicDefaults(settings.topicDefaults());
        }
        brokers.takeOver(formerLeaderId, silentMs);
    }

    void handle(Link link, ControlRequest request) {
        Caller caller = new Caller(link, request.getSequence());
        switch (request.getKindCase()) {
            case REGISTER_BROKER -> brokers.register(caller, request.getRegisterBroker());
            case HEARTBEAT -> {
                if (brokers.heartbeat(caller.nodeId(), request.getHeartbeat())) {
                    topics.brokerActivated();
                }
            }
            case STOP_BROKER -> brokers.stop(caller, request.getStopBroker());
            case CHANGE_ISRS -> changeIsrs(caller, request.getChangeIsrs());
            case REPORT_LOG_ENDS -> takeReports(caller.nodeId(), request.getReportLogEnds());
            case TOPIC_CALL -> topics.handle(caller, request.getTopicCall());
            case RESERVE_PRODUCER_IDS -> reserveProducerIds(caller);
            case DESCRIBE_QUORUM ->
                caller.reply(Result.ok(Protos.encode(quorum.status())), ControlReply.Builder::setQuorum);
            case KIND_NOT_SET ->
                caller.reply(
                        ErrorCode.INVALID_REQUEST
                                .because("The controller does not know this request")
                                .asResult(),
                        (reply, nothing) -> reply);
        }
    }

    void linkClosed(int nodeId) {
        brokers.linkClosed(nodeId);
    }

    void committed(ClusterState state, MetadataChange change) {
        ledger.committed(state);
        reports.prune(ledger.state(), change);
    }

    void resign() {
        tenure.end();
    }

    /** Forgetting replicas outside a working ISR is safe on its own, so that part may take several entries. */
    private void setTopicDefaults(Map<String, String> defaults) {
        Draft draft = ledger.draft();
        for (Map.Entry<PartitionId, PartitionState> thawed :
                IsrDecisions.thawedBy(defaults, ledger.state()).entrySet()) {
            draft.change(thawed.getKey(), thawed.getValue());
            if (draft.records().size() == ClusterLimits.BATCH_PARTITIONS_MAX) {
                ledger.propose(draft);
                draft = ledger.draft();
            }
        }
        draft.add(Records.topicDefaultsSet(defaults));
        ledger.propose(draft, "The cluster's topic defaults are now this node's: " + defaults);
    }

    private void changeIsrs(Caller caller, ChangeIsrs request) {
        Draft draft = ledger.draft();
        IsrRefusals refusals = IsrDecisions.change(draft, caller.nodeId(), request);
        ledger.propose(draft);
        ledger.afterCommit(() -> caller.reply(Result.ok(refusals), ControlReply.Builder::setIsrRefusals));
    }

    private void takeReports(int nodeId, ReportLogEnds request) {
        List<Round> rounds = reports.add(ledger.state(), nodeId, request);
        elect(rounds);
        tenure.schedule(REPORT_WAIT_MS, () -> {
            rounds.forEach(Round::stopWaiting);
            elect(rounds);
        });
    }

    private void elect(List<Round> rounds) {
        Draft draft = ledger.draft();
        rounds.forEach(round -> brokerDecisions.electIfLeaderless(draft, round.partition()));
        ledger.propose(draft, "Compared the logs of leaderless partitions");
    }

    /** A request that is sent again takes another block, which only wastes the first. */
    private void reserveProducerIds(Caller caller) {
        Draft draft = ledger.draft();
        long first = draft.image().nextProducerId();
        ProducerIdBlock block = ProducerIdBlock.newBuilder()
                .setFirst(first)
                .setEnd(first + PRODUCER_ID_BLOCK)
                .build();
        draft.add(Records.nextProducerId(block.getEnd()));
        ledger.propose(draft);
        ledger.afterCommit(() -> caller.reply(Result.ok(block), ControlReply.Builder::setProducerIds));
    }
}
