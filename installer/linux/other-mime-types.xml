  <!-- Formats that share an extension with a model. Without a signature of their own they could be taken for one. -->
  <mime-type type="application/x-coff">
    <comment>COFF object file</comment>
    <glob pattern="*.obj"/>
    <magic priority="45">
      <match type="little16" offset="0" value="0x014c"/>
      <match type="little16" offset="0" value="0x8664"/>
      <match type="little16" offset="0" value="0xaa64"/>
      <match type="little32" offset="0" value="0xffff0000"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-object"><glob pattern="*.obj"/></mime-type>
  <mime-type type="application/xml-external-parsed-entity">
    <magic priority="30"><match type="string" offset="0:2048" value="&lt;!ENTITY"/></magic>
  </mime-type>
  <mime-type type="application/x-ms-pdb">
    <comment>Windows program database</comment>
    <glob pattern="*.pdb"/>
    <magic>
      <match type="string" offset="0" value="Microsoft C/C++ "/>
      <match type="string" offset="0" value="BSJB"/>
    </magic>
  </mime-type>
