<?xml version="1.0" encoding="UTF-8"?>
<shipments xmlns="urn:example:shipments">
  <shipment id="S-1">
    <parcel code="P-100"><kilos>2.50</kilos></parcel>
    <parcel code="P-101"><kilos>0.75</kilos></parcel>
    <carrier>Road, Rail &amp; Sea</carrier>
  </shipment>
  <shipment id="S-2">
    <carrier>Northern Post</carrier>
  </shipment>
</shipments>
