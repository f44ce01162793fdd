package dev.millrace.kafka;

import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResourceCollection;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfigCollection;

/**
 * Reads an IncrementalAlterConfigs request, or an AlterConfigs request as one that only sets. See {@link KeyedFields}
 * for why the codec does not.
 */
final class AlterConfigsReader {
    private final RequestReader reader;
    private final Api api;
    private final short version;
    private final KeyedFields fields;

    AlterConfigsReader(RequestReader reader, Api api, short version) {
        this.reader = reader;
        this.api = api;
        this.version = version;
        this.fields = new KeyedFields(reader, api, version);
    }

    IncrementalAlterConfigsRequestData read() {
        int count = fields.readCount();
        var resources = new AlterConfigsResourceCollection(TopicRequests.tableSize(count));
        Set<Integer> hashes = new HashSet<>();
        for (int i = 0; i < count; i++) {
            var resource = new AlterConfigsResource()
                    .setResourceType(reader.readByte())
                    .setResourceName(fields.readName())
                    .setConfigs(readSettings());
            fields.skipTags();
            fields.countUnless(hashes.add(resource.hashCode()));
            resources.add(resource);
        }
        var request = new IncrementalAlterConfigsRequestData()
                .setResources(resources)
                .setValidateOnly(reader.readByte() != 0);
        fields.skipTags();
        return request;
    }

    private AlterableConfigCollection readSettings() {
        int count = fields.readCount();
        var settings = new AlterableConfigCollection(TopicRequests.tableSize(count));
        Set<Integer> hashes = new HashSet<>();
        for (int i = 0; i < count; i++) {
            AlterableConfig setting = readSetting();
            fields.countUnless(hashes.add(setting.hashCode()));
            settings.add(setting);
        }
        return settings;
    }

    private AlterableConfig readSetting() {
        if (api == Api.INCREMENTAL_ALTER_CONFIGS) {
            return new AlterableConfig(reader, version);
        }
        var whole = new AlterConfigsRequestData.AlterableConfig(reader, version);
        return new AlterableConfig()
                .setName(whole.name())
                .setConfigOperation(ConfigChanges.SET)
                .setValue(whole.value());
    }
}
