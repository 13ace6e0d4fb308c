package dev.synod.internal.wire;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.Deserializers;
import com.fasterxml.jackson.databind.deser.ResolvableDeserializer;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.ResolvableSerializer;
import com.fasterxml.jackson.databind.ser.Serializers;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record as the array of its components, in a way that lets it grow: a reader skips the
 * components that it does not know, and takes those that an older writer left out as empty.
 */
final class RecordsAsArrays extends SimpleModule {
  private static final long serialVersionUID = 1;

  /** The types that a gained component may have. */
  private static final Map<Class<?>, Object> EMPTY =
      Map.of(
          boolean.class,
          false,
          int.class,
          0,
          long.class,
          0L,
          String.class,
          "",
          ByteString.class,
          ByteString.emptyByteString(),
          Optional.class,
          Optional.empty(),
          List.class,
          List.of(),
          Map.class,
          Map.of());

  @Override
  public void setupModule(SetupContext context) {
    context.addSerializers(
        new Serializers.Base() {
          @Override
          public @Nullable JsonSerializer<?> findSerializer(
              SerializationConfig config, JavaType type, BeanDescription unused) {
            return type.isRecordType() ? new RecordWriter(type.getRawClass()) : null;
          }
        });
    context.addDeserializers(
        new Deserializers.Base() {
          @Override
          public @Nullable JsonDeserializer<?> findBeanDeserializer(
              JavaType type, DeserializationConfig config, BeanDescription unused) {
            return type.isRecordType() ? new RecordReader(type.getRawClass()) : null;
          }
        });
  }

  private static final class RecordWriter extends JsonSerializer<Object>
      implements ResolvableSerializer {
    private final List<Method> accessors;
    private final List<JsonSerializer<Object>> writers = new ArrayList<>();

    RecordWriter(Class<?> type) {
      accessors = Stream.of(type.getRecordComponents()).map(RecordComponent::getAccessor).toList();
      accessors.forEach(accessor -> accessor.setAccessible(true));
    }

    @Override
    public void resolve(SerializerProvider provider) throws JsonMappingException {
      for (Method accessor : accessors) {
        JavaType type = provider.constructType(accessor.getGenericReturnType());
        // The class of a message or an outcome is known only from its value.
        boolean varies = type.isInterface() && !type.isContainerType();
        writers.add(varies ? new ByValue() : provider.findTypedValueSerializer(type, true, null));
      }
    }

    @Override
    public void serialize(Object value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      out.writeStartArray(value);
      writeComponents(value, out, provider);
      out.writeEndArray();
    }

    @Override
    public void serializeWithType(
        Object value, JsonGenerator out, SerializerProvider provider, TypeSerializer tags)
        throws IOException {
      var tag = tags.writeTypePrefix(out, tags.typeId(value, JsonToken.START_ARRAY));
      writeComponents(value, out, provider);
      tags.writeTypeSuffix(out, tag);
    }

    private void writeComponents(Object value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      try {
        for (int index = 0; index < accessors.size(); index++) {
          writers.get(index).serialize(accessors.get(index).invoke(value), out, provider);
        }
      } catch (ReflectiveOperationException e) {
        throw new IOException(e);
      }
    }
  }

  private static final class ByValue extends JsonSerializer<Object> {
    @Override
    public void serialize(Object value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      provider.defaultSerializeValue(value, out);
    }
  }

  private static final class RecordReader extends JsonDeserializer<Object>
      implements ResolvableDeserializer {
    private final RecordComponent[] components;

    /** Known in advance, since it is slow to find that a value does not implement an interface. */
    private final boolean[] isContainer;

    private final Constructor<?> constructor;
    private final List<JsonDeserializer<Object>> readers = new ArrayList<>();

    RecordReader(Class<?> type) {
      components = type.getRecordComponents();
      isContainer = new boolean[components.length];
      for (int index = 0; index < components.length; index++) {
        Class<?> declared = components[index].getType();
        isContainer[index] =
            Collection.class.isAssignableFrom(declared) || Map.class.isAssignableFrom(declared);
      }
      try {
        constructor =
            type.getDeclaredConstructor(
                Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      } catch (NoSuchMethodException e) {
        throw new LinkageError("Every record has a canonical constructor", e);
      }
      constructor.setAccessible(true);
    }

    @Override
    public void resolve(DeserializationContext context) throws JsonMappingException {
      for (RecordComponent component : components) {
        readers.add(
            context.findRootValueDeserializer(context.constructType(component.getGenericType())));
      }
    }

    @Override
    public boolean isCachable() {
      return true;
    }

    @Override
    public Object deserialize(JsonParser in, DeserializationContext context) throws IOException {
      if (!in.isExpectedStartArrayToken()) {
        throw new IOException("a record is not an array");
      }
      var values = new Object[components.length];
      int index = 0;
      for (; in.nextToken() != JsonToken.END_ARRAY; index++) {
        if (index < values.length) {
          values[index] = readComponent(index, in, context);
        } else {
          in.skipChildren();
        }
      }
      for (; index < values.length; index++) {
        values[index] = present(index, EMPTY.get(components[index].getType()));
      }
      try {
        return constructor.newInstance(values);
      } catch (InvocationTargetException refused) {
        throw new IOException(refused.getCause());
      } catch (ReflectiveOperationException e) {
        throw new IOException(e);
      }
    }

    private Object readComponent(int index, JsonParser in, DeserializationContext context)
        throws IOException {
      JsonDeserializer<Object> reader = readers.get(index);
      return present(
          index,
          in.hasToken(JsonToken.VALUE_NULL)
              ? reader.getNullValue(context)
              : reader.deserialize(in, context));
    }

    private Object present(int index, @Nullable Object value) throws IOException {
      if (value == null || (isContainer[index] && holdsNull(value))) {
        throw new IOException("it lacks its " + components[index].getName());
      }
      return value;
    }

    private static boolean holdsNull(Object container) {
      for (Object element :
          container instanceof Collection<?> all ? all : ((Map<?, ?>) container).values()) {
        if (element == null) {
          return true;
        }
      }
      return false;
    }
  }
}
