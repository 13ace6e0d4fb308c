<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>cli</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <files>
    <file>
      <source>../synod</source>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <excludes>
        <!-- It is inside synod-cluster. Within one build, Maven still lists it. -->
        <exclude>io.netty:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
