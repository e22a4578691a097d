<!-- The orders job for Saxon. The indentation is written out, so that the bytes can be compared. -->
<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" expand-text="yes">
  <xsl:param name="input"/>
  <xsl:template name="xsl:initial-template">
    <xsl:text>&#10;</xsl:text>
    <customers>
      <xsl:for-each-group select="tail(unparsed-text-lines($input)) ! array { tokenize(., ',') }"
                          group-adjacent="?1">
        <xsl:text>&#10;  </xsl:text>
        <customer id="{?1}">
          <xsl:text>&#10;    </xsl:text><name>{?2}</name>
          <xsl:text>&#10;    </xsl:text><city>{?3}</city>
          <xsl:for-each-group select="current-group()" group-adjacent="?4">
            <xsl:text>&#10;    </xsl:text>
            <order id="{?4}">
              <xsl:text>&#10;      </xsl:text><date>{?5}</date>
              <xsl:text>&#10;      </xsl:text><status>{?6}</status>
              <xsl:for-each select="current-group()">
                <xsl:text>&#10;      </xsl:text>
                <line sku="{?7}">
                  <xsl:text>&#10;        </xsl:text><description>{?8}</description>
                  <xsl:text>&#10;        </xsl:text><quantity>{?9}</quantity>
                  <xsl:text>&#10;        </xsl:text><price>{?10}</price>
                  <xsl:text>&#10;      </xsl:text>
                </line>
              </xsl:for-each>
              <xsl:text>&#10;    </xsl:text>
            </order>
          </xsl:for-each-group>
          <xsl:text>&#10;  </xsl:text>
        </customer>
      </xsl:for-each-group>
      <xsl:text>&#10;</xsl:text>
    </customers>
    <xsl:text>&#10;</xsl:text>
  </xsl:template>
</xsl:stylesheet>
