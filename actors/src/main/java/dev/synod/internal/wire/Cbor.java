package dev.synod.internal.wire;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import dev.synod.internal.protocol.Outcome;
import dev.synod.paxos.Message;
import java.io.IOException;
import org.apache.pekko.util.ByteString;

/** The Jackson mapper for Synod's records: the only one that Synod has. */
final class Cbor {
  static final ObjectMapper MAPPER = create();

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, include = JsonTypeInfo.As.WRAPPER_ARRAY)
  private interface Tagged {}

  private Cbor() {}

  private static ObjectMapper create() {
    var module =
        new SimpleModule()
            .addSerializer(ByteString.class, new BytesWriter())
            .addDeserializer(ByteString.class, new BytesReader())
            .setMixInAnnotation(Message.class, Tagged.class)
            .setMixInAnnotation(Outcome.class, Tagged.class);
    Catalog.TAGS.forEach((tag, type) -> module.registerSubtypes(new NamedType(type, tag)));
    // Jackson's limits bind only its reader, which could then not read what Synod has stored.
    var unlimited =
        StreamReadConstraints.builder()
            .maxNameLength(Integer.MAX_VALUE)
            .maxStringLength(Integer.MAX_VALUE)
            .build();
    var factory =
        CBORFactory.builder()
            .streamReadConstraints(unlimited)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .build();
    return CBORMapper.builder(factory)
        .addModules(module, new RecordsAsArrays(), new Jdk8Module())
        .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
        .enable(
            DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
            DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .build();
  }

  private static final class BytesWriter extends JsonSerializer<ByteString> {
    @Override
    public void serialize(ByteString bytes, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (!PackedEnvelope.attach(bytes, out, provider)) {
        out.writeBinary(bytes.toArrayUnsafe());
      }
    }
  }

  private static final class BytesReader extends JsonDeserializer<ByteString> {
    @Override
    public ByteString deserialize(JsonParser in, DeserializationContext context)
        throws IOException {
      ByteString attachment = PackedEnvelope.attachmentAt(in, context);
      return attachment != null ? attachment : ByteString.fromArrayUnsafe(in.getBinaryValue());
    }
  }
}
