package dev.millrace.client;

import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.AlterTopicRequest;

/**
 * Changes to the settings of a topic, a broker or the cluster, which are made all together or not at all. Immutable.
 * Each setting may have one kind of change.
 *
 * <pre>{@code
 * admin.alterTopic("orders", SettingChange.NONE.set("retention.ms", "86400000").append("cleanup.policy", "compact"));
 * }</pre>
 */
public final class SettingChange {
    /** Changes nothing: the start of every change. */
    public static final SettingChange NONE = new SettingChange(AlterClusterSettingsRequest.newBuilder());

    private final AlterClusterSettingsRequest edits;

    private SettingChange(AlterClusterSettingsRequest.Builder edits) {
        this.edits = edits.build();
    }

    public SettingChange set(String name, String value) {
        return new SettingChange(forCluster().putSet(name, value));
    }

    /** The setting goes back to what it inherits. */
    public SettingChange unset(String name) {
        return new SettingChange(forCluster().addUnset(name));
    }

    /** Adds items, with commas between them, to the list that holds when the change is made. */
    public SettingChange append(String name, String items) {
        return new SettingChange(forCluster().putAppend(name, joined(edits.getAppendOrDefault(name, ""), items)));
    }

    /** Takes items, with commas between them, from the list that holds when the change is made. */
    public SettingChange subtract(String name, String items) {
        return new SettingChange(forCluster().putSubtract(name, joined(edits.getSubtractOrDefault(name, ""), items)));
    }

    /** Every setting that the change does not name is unset. */
    public SettingChange unsetOthers() {
        return new SettingChange(forCluster().setUnsetOthers(true));
    }

    /** The cluster answers as it would otherwise, and changes nothing. */
    public SettingChange validateOnly() {
        return new SettingChange(forCluster().setValidateOnly(true));
    }

    AlterClusterSettingsRequest.Builder forCluster() {
        return edits.toBuilder();
    }

    AlterTopicRequest forTopic(String topic) {
        return AlterTopicRequest.newBuilder()
                .setTopic(topic)
                .putAllSet(edits.getSetMap())
                .addAllUnset(edits.getUnsetList())
                .putAllAppend(edits.getAppendMap())
                .putAllSubtract(edits.getSubtractMap())
                .setUnsetOthers(edits.getUnsetOthers())
                .setValidateOnly(edits.getValidateOnly())
                .build();
    }

    private static String joined(String earlier, String items) {
        return earlier.isEmpty() ? items : earlier + "," + items;
    }
}
