package dev.millrace.service;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds partitions' leaders, and keeps a link on one lane to each one that has been needed. */
final class Router {
    final Loop loop;
    final Retries retries;

    private final int nodeId;
    private final Peers peers;
    private final Lane lane;
    private final MetadataView metadata;
    private final Map<Integer, LeaderLink> links = new TreeMap<>();

    Router(int nodeId, Loop loop, Peers peers, Lane lane, MetadataView metadata) {
        this.nodeId = nodeId;
        this.loop = loop;
        this.peers = peers;
        this.metadata = metadata;
        this.lane = lane;
        this.retries = new Retries(loop);
        metadata.watch(this::metadataChanged);
    }

    /** A route that can be taken now. A failure that is not a {@link Route#isDeadEnd dead end} is worth a retry. */
    Result<Route> route(PartitionId partition, int leaderEpoch) {
        Result<Route> route = Route.find(metadata.image(), partition, leaderEpoch);
        if (!route.isOk() || isLocal(route.value()) || link(route.value()).isUsable()) {
            return route;
        }
        return ErrorCode.LEADER_NOT_AVAILABLE
                .because("node " + route.value().leader() + ", which leads partition " + partition.index()
                        + ", is out of reach of node " + nodeId + ", or overloaded")
                .asResult();
    }

    boolean isCutOffFrom(PartitionId partition) {
        Result<Route> route = Route.find(metadata.image(), partition, Logs.ANY_LEADER_EPOCH);
        return route.isOk() && !isLocal(route.value()) && link(route.value()).connection() == null;
    }

    boolean isLocal(Route route) {
        return route.leader() == nodeId;
    }

    /** A link that can be used now, to another broker, whatever it leads. One that is down is a dead end. */
    Result<LeaderLink> linkTo(int brokerId) {
        Registration broker = metadata.image().broker(brokerId);
        if (broker == null || !broker.isLive()) {
            return ErrorCode.BROKER_NOT_AVAILABLE
                    .because("broker " + brokerId + " is down")
                    .asResult();
        }
        return link(brokerId).isUsable()
                ? Result.ok(link(brokerId))
                : ErrorCode.TIMED_OUT
                        .because("broker " + brokerId + " is out of reach of node " + nodeId + ", or overloaded")
                        .asResult();
    }

    LeaderLink link(Route route) {
        return link(route.leader());
    }

    private LeaderLink link(int brokerId) {
        LeaderLink link = links.get(brokerId);
        if (link == null) {
            Registration broker = metadata.image().broker(brokerId);
            if (broker == null) {
                throw new BrokenInvariant("node " + brokerId + " leads a partition but is not registered");
            }
            link = new LeaderLink(loop, peers, lane, broker, retries::wakeSoon);
            links.put(brokerId, link);
        }
        return link;
    }

    private void metadataChanged(MetadataChange change) {
        retries.wakeSoon();
        // A frozen node never closes its end. Its fencing is what ends the wait for its answers.
        for (LeaderLink link : List.copyOf(links.values())) {
            int peerId = link.broker().nodeId();
            Registration now = change.after().broker(peerId);
            if (now == null
                    || !now.isLive()
                    || now.brokerEpoch() != link.broker().brokerEpoch()) {
                links.remove(peerId);
                link.abandon();
            }
        }
    }
}
