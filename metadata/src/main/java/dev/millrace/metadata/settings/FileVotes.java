package dev.millrace.metadata.settings;

import static java.util.stream.Collectors.joining;

import dev.millrace.metadata.settings.ClusterSettings.Values;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * What the nodes' files say of a setting of which the cluster has one value. A file that does not name it has no say.
 *
 * @param nodeIds by the value that they give, in order of the lowest id
 */
public record FileVotes(Tiebreak tiebreak, Map<String, List<Integer>> nodeIds) {
    private static final int SHOWN_MAX = 5;

    /** Empty if no file names it, or if each node has a value of its own. */
    static Optional<FileVotes> of(Setting<?> setting, SortedMap<Integer, Values> nodes) {
        Tiebreak tiebreak = setting.tiebreak();
        if (tiebreak == null) {
            return Optional.empty();
        }
        Map<String, List<Integer>> nodeIds = new LinkedHashMap<>();
        nodes.forEach((nodeId, values) -> {
            String given = values.file().get(setting.key());
            if (given != null) {
                Result<String> value = setting.validate(setting.key(), given);
                if (value.isOk()) { // another build may take values that this one does not
                    nodeIds.computeIfAbsent(value.value(), any -> new ArrayList<>())
                            .add(nodeId);
                }
            }
        });
        return nodeIds.isEmpty() ? Optional.empty() : Optional.of(new FileVotes(tiebreak, nodeIds));
    }

    public String winner() {
        return nodeIds.keySet().stream().reduce(tiebreak.pick()).orElseThrow();
    }

    public boolean differ() {
        return nodeIds.size() > 1;
    }

    /** Such as "nodes 1, 2", or "the highest: '1' on node 1; '3' on nodes 2, 3". */
    public String reason() {
        if (!differ()) {
            return nodes(nodeIds.values().iterator().next());
        }
        List<String> votes = nodeIds.entrySet().stream()
                .map(vote -> "'" + vote.getKey() + "' on " + nodes(vote.getValue()))
                .toList();
        return tiebreak.winner() + ": " + firstFew(votes, "; ");
    }

    private static String nodes(List<Integer> ids) {
        return (ids.size() == 1 ? "node " : "nodes ") + firstFew(ids, ", ");
    }

    private static String firstFew(List<?> items, String separator) {
        return items.stream().limit(SHOWN_MAX).map(String::valueOf).collect(joining(separator))
                + (items.size() > SHOWN_MAX ? " and " + (items.size() - SHOWN_MAX) + " more" : "");
    }
}
