<?xml version="1.0" encoding="UTF-8"?>
<Dispatch xmlns="urn:example:dispatch">
  <Sender>ACME</Sender>
  <TotalKilos>4.75</TotalKilos>
  <Shipment id="S-1">
    <Date>2026-03-02</Date>
    <Parcel code="P-100">
      <Kilos>4.00</Kilos>
    </Parcel>
    <Parcel code="P-101">
      <Kilos>0.75</Kilos>
    </Parcel>
  </Shipment>
</Dispatch>
